#!/usr/bin/env bats
# bats file_tags=reporter
# allocdiff BASE HEAD: the rules, the selection, and the exit status.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

# sides 'BASE WORDS' 'HEAD WORDS': records the script twice.
sides() {
    local words
    rm -f base.dump head.dump
    read -ra words <<<"$1"
    record base.dump "$SCRIPT" "${words[@]}"
    read -ra words <<<"$2"
    record head.dump "$SCRIPT" "${words[@]}"
}

verdict() {
    allocdiff --format json "${@:2}" 2>/dev/null | jq -c "$1"
}

@test "one extra byte in 100,000 operations fails, and is not shown as 0" {
    sides 'begin w alloc 100000 16 end w 100000' 'begin w alloc 99999 16 alloc 1 17 end w 100000'
    run -1 allocdiff base.dump head.dump
    has "$output" 'REGRESSED  1 of 1 window'
    has "$output" '16 -> 16.00001  (+0.00001)'
    run -0 allocdiff head.dump base.dump
    has "$output" IMPROVED
}

@test "a rise too small for a double still fails" {
    sides 'begin w alloc 1 8 end w 4611686018427387904' 'begin w alloc 1 8 end w 4611686018427387903'
    run -1 allocdiff base.dump head.dump
    lacks "$output" '(+0)'
}

@test "the same cost per operation over different ops passes, with a note, but not with --strict" {
    sides 'begin w alloc 30 16 end w 10' 'begin w alloc 21 16 end w 7'
    run -0 allocdiff base.dump head.dump
    has "$output" 'ops differ in w (10 in base, 7 in head)'
    refused 'refused by --strict' base.dump head.dump --strict
    refused 'peak is gated but null' base.dump head.dump --gate peak
}

@test "more allocations with fewer bytes is a regression, and windows never offset each other" {
    sides 'begin a alloc 1 100 end a 1 begin b alloc 50 50 end b 1' 'begin a alloc 2 10 end a 1 begin b end b 1'
    run -1 allocdiff base.dump head.dump
    same "$(verdict '[.benchmarks[] | [.fullName, .allocStatus]]' base.dump head.dump)" '[["a","regressed"],["b","improved"]]'
    run -0 allocdiff base.dump head.dump --gate bytes
    has "$output" 'worth a look: allocs'
}

@test "a rise from zero sorts first, and has no ratio" {
    sides 'begin a alloc 1 1 end a 1 begin z end z 1' 'begin a alloc 900 900 end a 1 begin z alloc 1 1 end z 1'
    same "$(verdict '[.benchmarks[] | [.fullName, has("allocRatio"), has("allocDeltaPct")]]' base.dump head.dump)" \
        '[["z",false,false],["a",true,true]]'
}

@test "JSON follows perf-verdict/1" {
    sides 'begin p(n:4) alloc 2 10 end p(n:4) 2' 'begin p(n:4) hold 3 10 end p(n:4) 2 begin new end new 1'
    run -1 --separate-stderr allocdiff --format json base.dump head.dump
    same "$stderr" 'allocdiff: REGRESSED  1 of 2 windows, 1 new'
    same "$(jq -c '[.schema, .result, .regressed, .thresholds, .time.reliable, .time.crossMachine, .time.minSamples,
        (.hosts.current | .logicalCores > 0 and .processor != "")]' <<<"$output")" \
        '["perf-verdict/1","regressed",true,{"allocPct":0,"timePct":5},false,false,3,true]'
    same "$(jq -c '.summary | [.matched, .added, .removed, .allocRegressed, .allocImproved, .meanRegressed, .meanImproved]' \
        <<<"$output")" '[1,["new"],[],1,0,0,0]'
    same "$(jq -c '.benchmarks[] | [.fullName, .parameters, .allocBaseline, .allocCurrent, .allocRatio, .allocDeltaPct,
        .meanStatus, .current]' <<<"$output")" \
        '["p(n:4)","n:4",10,15,1.5,50,"unreliable",{"ops":2,"allocs":3,"bytes":30,"frees":0,"reallocs":0,"failed":0,"netBytes":30,"peakBytes":30,"mappedBytes":0}]'
}

@test "JSON in a log holds no command for a CI runner" {
    sides 'begin ###[error] end ###[error] 1' 'alloc 1 1 begin ###[error] end ###[error] 1'
    lacks "$(allocdiff --format json base.dump head.dump)" '##['
    same "$(verdict '.benchmarks[0].fullName' base.dump head.dump)" '"###[error]"'
}

@test "a rise passes up to the threshold and no further, and --advisory changes only the exit status" {
    sides 'begin w alloc 1 1000 end w 1' 'begin w alloc 1 1001 end w 1'
    run -0 allocdiff base.dump head.dump --alloc-threshold 0.1
    run -1 allocdiff base.dump head.dump --alloc-threshold 0.09%
    local failing
    failing=$(allocdiff base.dump head.dump || true)
    run -0 allocdiff base.dump head.dump --advisory
    agree "$output" "$failing"
}

@test "a window that has less to clean up passes, unless the process then holds more" {
    sides 'hold 4 8 begin w release end w 1' 'hold 2 8 begin w release end w 1'
    run -0 allocdiff base.dump head.dump
    run -1 allocdiff base.dump head.dump --gate net
    allocdiff check --update budget.json base.dump
    run -0 allocdiff check budget.json head.dump
    sides 'hold 4 8 begin w release end w 1' 'hold 4 8 begin w end w 1'
    run -1 allocdiff base.dump head.dump
}

@test "net gates by default, and peak only when asked" {
    sides 'begin w alloc 2 8 end w 1' 'begin w hold 2 8 end w 1'
    run -0 allocdiff base.dump head.dump --gate allocs,bytes
    has "$output" 'worth a look: net, peak'
    run -1 allocdiff base.dump head.dump
    run -1 allocdiff base.dump head.dump --gate net
    run -1 allocdiff base.dump head.dump --gate peak
    refused 'time is the only axis gated' base.dump head.dump --gate time
}

@test "a gated peak that spans threads is refused" {
    sides 'all w thread t alloc 1 8 join end w 1' 'all w thread t alloc 1 9 join end w 1'
    refused COUNTALLOC_PEAK=1 base.dump head.dump --gate peak
}

@test "named windows alone are judged, unless a filter asks for a process" {
    sides 'begin w end w 1' 'alloc 1 1 begin w end w 1'
    run -0 allocdiff base.dump head.dump
    run -0 allocdiff base.dump head.dump --filter '*'
    run -1 allocdiff base.dump head.dump --filter 'process:*'
}

@test "a lone process on each side matches whatever its name, and a new process is a rise from zero" {
    cp "$SCRIPT" before
    cp "$SCRIPT" after
    record base.dump ./before alloc 1 8
    record head.dump ./after alloc 1 9
    run -1 allocdiff base.dump head.dump
    has "$output" '8 -> 9'
    record head.dump ./before alloc 1 8 fork exec ./after alloc 1 1 join
    same "$(verdict '[.result, .summary.added, .benchmarks[0].allocBaseline]' base.dump head.dump)" '["regressed",["process:after"],0]'
}

@test "filters, exclusions and categories narrow, and are refused if they match nothing" {
    record base.dump "$SCRIPT" begin 'a/x(n: 1) [io][hot]' end 'a/x(n: 1) [io][hot]' 1 begin 'b [cpu]' end 'b [cpu]' 1
    record head.dump "$SCRIPT" begin 'a/x(n: 1) [io]' alloc 1 1 end 'a/x(n: 1) [io]' 1 begin 'b [cpu]' end 'b [cpu]' 1
    run -1 allocdiff base.dump head.dump --filter a/x
    run -0 allocdiff base.dump head.dump --filter 'b*'
    run -0 allocdiff base.dump head.dump --exclude 'a/*'
    run -1 allocdiff base.dump head.dump --categories io,cpu
    run -0 allocdiff base.dump head.dump --categories cpu
    refused 'matches no window' base.dump head.dump --filter b --filter typo
    refused '[typo]' base.dump head.dump --categories cpu,typo
    refused 'no window is left' base.dump head.dump --exclude '*'
    same "$(verdict .result base.dump head.dump --filter typo)" '"no-match"'
}

@test "a tag that only one side has does not lose the window" {
    record base.dump "$SCRIPT" begin a end a 1 begin 'b [hot]' end 'b [hot]' 1
    record head.dump "$SCRIPT" begin 'a [hot]' alloc 1 1 end 'a [hot]' 1 begin b end b 1
    same "$(verdict '[.result, .summary.matched]' base.dump head.dump --categories hot)" '["regressed",2]'
}

@test "--match method pairs two implementations, and refuses a key that is not unique" {
    sides 'begin old/get alloc 1 8 end old/get 1' 'begin new/get alloc 2 8 end new/get 1 begin alt/get end alt/get 1'
    refused 'no window in common' base.dump head.dump
    refused 'the same key' base.dump head.dump --match method
    run -1 allocdiff base.dump head.dump --match method --exclude 'alt/*'
}

@test "a window missing from head is refused, and --accept lets a removal or a rise through" {
    sides 'begin a end a 1 begin gone end gone 1' 'begin a alloc 1 1 end a 1'
    refused '--accept gone' base.dump head.dump
    run -1 allocdiff base.dump head.dump --accept gone
    run -0 allocdiff base.dump head.dump --accept gone --accept a
    has "$output" '0 -> 1  (+1)  accepted'
}

@test "every kind of misuse is refused, and leaves the other windows judged" {
    local cases=('end w 1|without a begin' 'begin w|still open' 'begin w end w 0|zero ops' 'begin w resume end w 1|without a pause'
        'begin w pause end w 1|never resumed' 'begin w end w 1 all w end w 1|both for one thread' 'all w|still open'
        'thread t begin w join|still open' 'begin w exec true|still open' 'begin w end w -1|negative'
        "begin w end w 1 fork all w end w 1 join|both for one thread")
    for case in "${cases[@]}"; do
        sides 'begin ok end ok 1 begin w end w 1' "begin ok end ok 1 ${case%|*}"
        refused "${case#*|}" base.dump head.dump
        run -0 allocdiff base.dump head.dump --filter ok
    done
}

@test "a name past the limit is refused, and one at the limit is judged" {
    local name
    name=$(printf 'n%.0s' $(seq 4096))
    sides "begin $name end $name 1" "begin $name alloc 1 1 end $name 1"
    run -1 allocdiff base.dump head.dump
    sides "begin $name end $name 1" "begin ${name}x end ${name}x 1"
    refused 'longer than 4096 bytes' base.dump head.dump
}

@test "a failed workload is refused unless its status is expected" {
    record base.dump "$SCRIPT" alloc 1 1
    run -3 record head.dump "$SCRIPT" exec "$SCRIPT" exit 3
    refused '--expect-exit 3' base.dump head.dump
    run -0 allocdiff base.dump head.dump --expect-exit 3
}

@test "a build compared with itself is refused" {
    sides 'alloc 1 1' 'alloc 1 1'
    refused 'the same build, command and figures' base.dump head.dump
    run -0 allocdiff base.dump head.dump --allow-same-build
}

@test "a build is recognised as the same when only one side has stacks" {
    record plain.dump "$SCRIPT" alloc 1 1
    record stacks.dump COUNTALLOC_STACKS=1 "$SCRIPT" alloc 1 1
    refused 'the same build, command and figures' plain.dump stacks.dump
    refused 'the same build, command and figures' stacks.dump plain.dump
}

@test "builds without an ID are never treated as the same, unless one dump is given twice" {
    compile anonymous "$FIXTURES/script.c" -Wl,--build-id=none
    record base.dump ./anonymous alloc 1 1
    record head.dump ./anonymous alloc 1 1
    run -0 allocdiff base.dump head.dump
    refused 'the same build' base.dump base.dump
}

@test "repeats that disagree are unstable, and fail only if the rise is larger than base's range" {
    for count in 10 12 13 14 15; do record "$count.dump" "$SCRIPT" begin w alloc "$count" 1 end w 1; done
    run -0 allocdiff --base 10.dump 12.dump --head 14.dump 15.dump
    has "$output" 'unstable allocs/op: 10 to 12 in base, 14 to 15 in head'
    has "$output" --pin
    same "$(verdict '.benchmarks[0].allocStatus' --base 10.dump 12.dump --head 14.dump 15.dump)" '"unstable"'
    run -1 allocdiff --base 10.dump 12.dump --head 15.dump 15.dump
    refused 'repeats disagree' --strict --base 10.dump 12.dump --head 13.dump
}

@test "swapping base and head negates every delta" {
    compile model "$FIXTURES/model.c" -w
    local deltas='[.benchmarks[] | [.fullName, .axes.allocs.delta, .axes.bytes.delta, .axes.net.delta]] | sort'
    for seed in 1 2 3; do
        record "a$seed.dump" ./model "$seed" >/dev/null
        record "b$seed.dump" ./model "1$seed" >/dev/null
        agree "$(verdict "$deltas" "a$seed.dump" "b$seed.dump")" \
            "$(verdict "$deltas | map([.[0]] + (.[1:] | map(0 - .)))" "b$seed.dump" "a$seed.dump")"
    done
}

# timed NAME NS...: repeats of one window that took exactly so long.
timed() {
    [ -e seed.dump ] || record seed.dump "$SCRIPT" begin w end w 1
    for ns in "${@:2}"; do
        serial=$((serial + 1))
        sed "s/\"ns\":[0-9]*/\"ns\":$ns/" seed.dump >"$1.$serial.dump"
    done
}

time_status() {
    verdict '.benchmarks[0] | [.meanStatus, .axes.time.worthALook]' --allow-same-build --base base.*.dump --head "$1".*.dump "${@:2}"
}

@test "a rise in time fails only if it exceeds the noise and the times are reliable" {
    timed base 100000000 101000000 102000000
    timed slow 108000000 108000000 109000000
    timed noisy 106000000 110000000 116000000
    timed fast 90000000 90000000 90000000
    same "$(time_status slow)" '["unreliable",false]'
    same "$(time_status slow --job-kind measured)" '["regressed",false]'
    same "$(time_status slow --job-kind measured --time-threshold 8)" '["neutral",false]'
    same "$(time_status noisy --job-kind measured)" '["neutral",true]'
    same "$(time_status fast --job-kind measured)" '["improved",false]'
    sed -i 's/"host":{"name":"/&other-/' slow.*.dump
    same "$(time_status slow --job-kind measured)" '["unreliable",false]'
}

@test "a few disturbed runs do not hide a slowdown, and scattered ones widen the gate" {
    timed base {100,100,101,101,102,140,150,160,170}000000
    timed slow {115,115,116,116,117,150,160,170,180}000000
    timed scattered {108,112,116,120,124,128,132,136,140}000000
    same "$(time_status slow --job-kind measured)" '["regressed",false]'
    same "$(time_status scattered --job-kind measured)" '["neutral",true]'
}

@test "rounds that agree show a slowdown through a drifting host, if they were interleaved and are enough" {
    timed base {100..210..10}000000
    timed slow {112..233..11}000000
    same "$(time_status slow --job-kind measured)" '["neutral",true]'
    allocdiff ab --runs 1 --keep kept --allow-same-build --base "'$SCRIPT' begin w end w 1" --head "'$SCRIPT' begin w end w 1"
    rm ./*.dump
    cp kept/base.1.dump seed.dump
    serial=10
    timed base {100..210..10}000000
    timed slow {112..233..11}000000
    timed mixed {112..211..11}000000 190000000 200000000
    same "$(time_status slow)" '["regressed",false]'
    same "$(time_status mixed)" '["neutral",true]'
    rm base.1[12].dump base.2[012].dump slow.2[34].dump slow.3[234].dump
    same "$(time_status slow)" '["neutral",true]'
}

@test "a rise of a few microseconds fails a probe, but no other window" {
    timed base 10000 10000 10000
    timed slow 20000 20000 20000
    same "$(time_status slow --job-kind measured)" '["neutral",false]'
    compile probe "$FIXTURES/probe.c"
    rm ./*.dump
    record seed.dump ./probe 1000
    timed base 10000 10000 10000
    timed slow 20000 20000 20000
    timed near 11000 11000 11000
    same "$(time_status slow --job-kind measured)" '["regressed",false]'
    same "$(time_status near --job-kind measured)" '["neutral",false]'
}

@test "the report is coloured on a terminal only, and never with NO_COLOR" {
    sides 'alloc 1 1' 'alloc 2 1'
    has "$(TERM=xterm script -qc 'allocdiff base.dump head.dump' /dev/null)" $'\e[31m'
    TERM=xterm NO_COLOR=1 run -1 script -qec 'allocdiff base.dump head.dump' /dev/null
    lacks "$output" $'\e['
    TERM=xterm run -1 allocdiff base.dump head.dump
    lacks "$output" $'\e['
}

@test "a wrong flag, value or usage is refused with a one-line error" {
    refused '--bogus is not a flag' --bogus a b
    refused '--update is not a flag' --update a b
    refused '--gate needs a value' a b --gate
    refused 'must be some of allocs' a b --gate alloc
    refused 'must be a number' a b --alloc-threshold 2,5
    refused 'usage: allocdiff BASE HEAD' only-one
    refused 'usage: allocdiff run' run
    same "$(verdict '[.result, .regressed]' --bogus a b)" '["error",false]'
    run -0 allocdiff --version
    [[ $output =~ ^allocdiff\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "a report never overwrites its input" {
    sides 'alloc 1 1' 'alloc 2 1'
    refused 'overwrite an input' base.dump head.dump --format json -o head.dump
    run -1 allocdiff base.dump head.dump
}
