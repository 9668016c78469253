#!/usr/bin/env bats
# bats file_tags=reporter
# `allocdiff check`: one run against a committed budget.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

setup_file() {
    compile "$BATS_FILE_TMPDIR/script" "$FIXTURES/script.c"
}

# play WORDS...: records the script as run.dump.
play() {
    rm -f run.dump
    record run.dump "$BATS_FILE_TMPDIR/script" "$@"
}

# windows NAME COUNT OPS...: records windows that each allocate COUNT blocks of 10 bytes.
windows() {
    local words=()
    while (($#)); do
        words+=(begin "$1" alloc "$2" 10 end "$1" "$3")
        shift 3
    done
    play "${words[@]}"
}

# budget ENTRY...: writes budget.json, with the first entry on line 2.
budget() {
    {
        echo '{"version": 1, "windows": {'
        printf '  %s,\n' "$@" | sed '$s/,$//'
        echo '}}'
    } >budget.json
}

# check STATUS OPTIONS...
check() {
    run "-$1" allocdiff check budget.json run.dump "${@:2}"
}

entries() {
    jq -c .windows budget.json
}

over() {
    allocdiff check budget.json run.dump --advisory --format json | jq -c '[.benchmarks[] | select(.regressed).fullName]'
}

@test "the sample budget of version 1 is read with all of its limits" {
    cp "$ROOT/tests/samples/v1/budget.json" .
    play begin cache/fill hold 4 64 end cache/fill 1 begin json/parse alloc 11999 120 alloc 1 40120 end json/parse 1000 \
        begin render/page end render/page 1
    check 0
    has "$output" "WITHIN BUDGET  3 windows"
    lacks "$output" slack
    play begin cache/fill hold 4 65 end cache/fill 1 begin json/parse alloc 12001 1 end json/parse 1000 \
        begin render/page alloc 1 1 end render/page 1
    same "$(over | jq -c sort)" '["cache/fill","json/parse","render/page"]'
}

@test "each axis passes at its limit and fails one past it" {
    play begin w alloc 1 100 hold 2 10 end w 1
    for limit in allocs:3 bytes:120 net:20 peak:100; do
        budget "\"w\": {\"${limit%:*}\": ${limit#*:}}"
        check 0
        budget "\"w\": {\"${limit%:*}\": $((${limit#*:} - 1))}"
        check 1
        has "$output" "over budget"
    done
}

@test "a limit on net may be below zero" {
    play hold 2 10 begin w release end w 1
    budget '"w": {"net": -20}'
    check 0
    budget '"w": {"net": -21}'
    check 1
}

@test "a limit on a peak that was not measured is refused" {
    play all w thread t alloc 1 10 join end w 1
    budget '"w": {"peak": 1000000}'
    refused "its peak is limited but null" check budget.json run.dump
}

@test "limits are per operation, exactly, whatever ops the run has" {
    budget '"w": {"ops": 3, "allocs": 10}'
    windows w 10000 3000
    check 0
    windows w 10001 3000
    check 1
}

@test "a peak is not divided by ops" {
    budget '"w": {"ops": 1000, "peak": 10}'
    windows w 5 1
    check 0
    budget '"w": {"peak": 9}'
    windows w 5 1000
    check 1
}

@test "a glob limits each window by itself, and the tightest entry holds" {
    windows a/x 2 1 a/y 2 1 a/z 3 1 b/x 9 1
    budget '"a/*": {"allocs": 2}'
    same "$(over)" '["a/z"]'
    budget '"a/*": {"allocs": 3}' '"a/x": {"allocs": 1}' '"a/z": {"allocs": 99}' '"*/z": {"bytes": 29}'
    same "$(over | jq -c sort)" '["a/x","a/z"]'
}

@test "the glob * does not match a process window, but process:* does" {
    play alloc 50 10 begin w end w 1
    budget '"*": {"allocs": 0}'
    check 0
    budget '"*": {"allocs": 0}' '"process:*": {"allocs": 49}'
    same "$(over)" '["process:script"]'
}

@test "an entry without parameters matches any parameters, and tags are ignored" {
    windows 'p(n: 1) [hot]' 1 1 'p(n: 4)' 4 1
    budget '"p": {"allocs": 1}'
    same "$(over)" '["p(n: 4)"]'
}

@test "a window over its budget shows why the limit is there" {
    windows w 2 1
    budget '"w": {"allocs": 1, "why": "one node per value"}'
    check 1
    has "$output" "why: one node per value"
}

@test "a window over its budget names its sites, with stacks" {
    record run.dump COUNTALLOC_STACKS=1 "$BATS_FILE_TMPDIR/script" begin w alloc 2 10 end w 1
    budget '"w": {"allocs": 1}'
    check 1
    has "$output" "2 allocs  20 B  allocate  "
}

@test "slack and windows with no budget are reported, and pass" {
    windows loose 1 1 exact 1 1 unlisted 1 1
    budget '"loose": {"allocs": 5}' '"exact": {"allocs": 1}'
    check 0
    has "$output" "3 windows, 1 with slack, 1 with no budget"
    has "$(grep ^loose <<<"$output")" slack
    has "$(grep ^unlisted <<<"$output")" "no budget"
}

@test "an entry that matches no window is refused, even if another entry passes" {
    windows w 1 1
    budget '"w": {"allocs": 1}' '"gone/*": {"allocs": 1}'
    refused "gone/* matches no window" check budget.json run.dump
}

@test "a budget that is missing or has no entries is refused" {
    windows w 1 1
    refused "create the budget with --update" check budget.json run.dump
    echo '{"version": 1, "windows": {}}' >budget.json
    refused "nothing was checked" check budget.json run.dump
}

@test "a misspelt key, a duplicate or a bad limit is refused with its line number" {
    windows a 1 1 b 1 1
    while IFS='|' read -r entry message; do
        budget '"a": {"allocs": 1}' "$entry"
        refused "budget.json:3:" check budget.json run.dump
        has "$stderr" "$message"
    done <<'END'
"b": {"allocs": 1, "byte": 1}|window "b": unknown key "byte"
"a": {"allocs": 9}|duplicate
"b": {"allocs": 0, "allocs": 9}|duplicate
"b": {"allocs": "1"}|"allocs" must be a whole number
"b": {"allocs": 1.5}|"allocs" must be a whole number
"b": {"allocs": -1}|"allocs" must be a whole number
"b": {"ops": 0, "allocs": 1}|"ops" must be a whole number above 0
"b": {"why": "none"}|no limit is set
"b": 5|no limit is set
END
}

@test "a budget of a later version is refused" {
    windows w 1 1
    echo '{"version": 2, "windows": {"w": {"allocs": 1}}}' >budget.json
    refused "upgrade allocdiff" check budget.json run.dump
}

@test "a file saved on Windows reads the same, and keeps its line ends" {
    windows a 2 1 b 1 1
    budget '"a": {"allocs": 1, "why": "café"}' '"b": {"allocs": 5}'
    check 1
    local plain=$output
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' budget.json
    check 1
    same "$output" "$plain"
    check 1 --update
    same "$(grep -c $'\r$' budget.json)" 4
    same "$(entries)" '{"a":{"allocs":1,"net":0,"why":"café"},"b":{"allocs":1,"net":0}}'
}

@test "update creates a sorted budget, one window a line" {
    windows 'z [hot]' 3 2 a 0 1
    check 0 --update
    same "$(cat budget.json)" '{"version": 1, "windows": {
  "a": {"allocs": 0, "bytes": 0, "net": 0},
  "z": {"ops": 2, "allocs": 3, "bytes": 30, "net": 0}
}}'
}

@test "a run passes the budget made from it, whatever its windows are named" {
    windows p 1 1 'p(n: 4)' 4 1 'at[1]' 1 1 'at[1](n: 2)' 2 1 at1 5 1 '*' 0 1 'a\b "c"' 2 1
    check 0 --update
    check 0
    has "$output" "WITHIN BUDGET  7 windows"
    lacks "$output" slack
}

@test "update limits the axes that are gated" {
    play begin w hold 2 10 end w 1
    refused "a budget has no times" check budget.json run.dump --update --gate time
    check 0 --update --gate net,peak
    same "$(entries)" '{"w":{"net":20,"peak":20}}'
}

@test "update tightens, keeps why and globs, and never raises" {
    windows a/x 2 1 a/y 3 1 over 9 1 new 1 1
    budget '"a/*": {"allocs": 5, "why": "kept"}' '"over": {"allocs": 8, "bytes": 100}'
    check 1 --update
    has "$output" "tightened a/*: allocs 5 -> 3"
    same "$(entries)" '{"a/*":{"allocs":3,"net":0,"why":"kept"},"new":{"allocs":1,"bytes":10,"net":0},"over":{"allocs":8,"bytes":90,"net":0}}'
}

@test "update takes the run's ops, so that a fraction stays exact" {
    windows w 10 3
    budget '"w": {"allocs": 4}'
    check 0 --update
    same "$(entries)" '{"w":{"ops":3,"allocs":10,"net":0}}'
}

@test "update reports no change that it does not make" {
    windows w 10 3
    echo '{"version":1,"windows":{"w":{"allocs":4,"bytes":1,"net":0}}}' | tee before >budget.json
    check 1 --update
    lacks "$output" tightened
    cmp before budget.json
}

@test "update raises only the window that is accepted" {
    windows a 2 1 b 2 1
    budget '"a": {"allocs": 1, "why": "kept"}' '"b": {"allocs": 1}'
    check 1 --update --accept a
    same "$(entries)" '{"a":{"allocs":2,"net":0,"why":"kept"},"b":{"allocs":1,"net":0}}'
}

@test "update raises a glob only if all its windows are accepted" {
    windows r/a 5 1 r/b 2 1
    budget '"r/*": {"allocs": 1}'
    refused "would loosen r/b too" check budget.json run.dump --update --accept r/a
    same "$(entries)" '{"r/*":{"allocs":1}}'
    check 0 --update --accept 'r/*'
    same "$(entries)" '{"r/*":{"allocs":5,"net":0}}'
}

@test "accept without update lets a rise through and leaves the file alone" {
    windows w 2 1
    budget '"w": {"allocs": 1}'
    check 0 --accept w
    has "$output" accepted
    same "$(entries)" '{"w":{"allocs":1}}'
}

@test "update drops an entry only if it is accepted" {
    windows w 1 1
    budget '"gone": {"allocs": 1}' '"w": {"allocs": 5}'
    refused "--update --accept gone" check budget.json run.dump --update
    same "$(entries)" '{"gone":{"allocs":1},"w":{"allocs":5}}'
    check 0 --update --accept gone
    same "$(entries)" '{"w":{"allocs":1,"net":0}}'
}

@test "update under a filter leaves alone what other windows need" {
    windows r/a 1 1 r/b 4 1 s 1 1
    budget '"r/*": {"allocs": 5}' '"s": {"allocs": 5}'
    check 0 --update --filter r/a
    same "$(entries)" '{"r/*":{"allocs":5,"net":0},"s":{"allocs":5}}'
}

@test "update leaves the budget alone after a run that failed" {
    run -3 play begin w end w 1 exit 3
    budget '"w": {"allocs": 5}'
    refused "exited with status 3" check budget.json run.dump --update
    same "$(entries)" '{"w":{"allocs":5}}'
}

@test "update replaces the file in one step, through a link, and keeps its mode" {
    windows w 1 1
    budget '"w": {"allocs": 5}'
    mv budget.json real.json
    chmod 640 real.json
    ln real.json old.json
    ln -s real.json budget.json
    check 0 --update
    same "$(jq .windows.w.allocs old.json real.json | xargs)" "5 1"
    same "$(stat -c %a real.json) $(readlink budget.json)" "640 real.json"
}

@test "an update that cannot be written leaves the old budget whole" {
    windows w 1 1
    budget '"w": {"allocs": 5}'
    run -2 bash -c 'trap "" XFSZ; ulimit -f 0; exec allocdiff check budget.json run.dump --update'
    has "$output" "is unchanged"
    same "$(entries)" '{"w":{"allocs":5}}'
    same "$(echo budget.json*)" budget.json
}

@test "an axis that --gate names must have a limit, which --update adds" {
    budget '"w": {"ops": 2, "allocs": 3, "why": "kept"}'
    play begin w hold 3 10 end w 2
    refused "net is gated, but no selected window has a limit" check budget.json run.dump --gate net
    check 0 --update --gate net,peak
    same "$(entries)" '{"w":{"ops":2,"allocs":3,"net":30,"peak":30,"why":"kept"}}'
    play begin w hold 3 11 end w 2
    check 1 --gate net
}

@test "--categories does not excuse an entry whose window has gone" {
    budget '"w": {"allocs": 1}' '"gone": {"allocs": 1}'
    windows 'w [hot]' 1 1
    refused "gone matches no window" check budget.json run.dump --categories hot
    check 0 --categories hot --exclude gone
}
