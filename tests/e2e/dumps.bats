#!/usr/bin/env bats
# bats file_tags=reporter
# Writing and reading the dump.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

good() {
    record good.dump "$SCRIPT" begin w alloc 1 8 end w 1 flush begin w alloc 2 8 end w 1
}

@test "a missing, empty, foreign, compressed, damaged or newer dump is refused with a one-line error" {
    good
    : >empty.dump
    echo '{"hello": 1}' >foreign.dump
    gzip -c good.dump >packed.dump
    iconv -t UTF-16 good.dump >wide.dump
    sed '3s/.*/{"type":/' good.dump >damaged.dump
    sed 's/"allocs":3/"allocs":-3/' good.dump >negative.dump
    sed '1s/"version":1/"version":2/' good.dump >newer.dump
    head -c -20 good.dump >cut.dump
    head -n -1 good.dump >unsealed.dump
    mkdir bare
    refused 'cut.dump: the dump is cut off' good.dump cut.dump
    refused 'unsealed.dump: the dump is cut off' good.dump unsealed.dump
    refused 'missing.dump: no such file' good.dump missing.dump
    refused 'empty.dump: the file is empty' good.dump empty.dump
    refused 'foreign.dump: not a countalloc dump' foreign.dump good.dump
    refused 'script: not a countalloc dump' show "$SCRIPT"
    refused 'unpack it' show packed.dump
    refused 'UTF-16' show wide.dump
    refused 'damaged.dump:3: the record is damaged' show damaged.dump
    refused 'bad "allocs"' show negative.dump
    refused 'upgrade allocdiff' good.dump newer.dump
    refused 'holds no *.dump' show bare
    refused 'longer than the limit' show /dev/zero
}

@test "unknown records and fields are skipped, and Windows line ends read the same" {
    good
    { printf '\xef\xbb\xbf'; sed 's/"ops"/"later":[1],&/; 2a{"type":"later"}' good.dump; echo; } | sed 's/$/\r/' >edited.dump
    agree "$(allocdiff show edited.dump)" "$(allocdiff show good.dump)"
}

@test "a dump of many buffers is read completely, and damage anywhere in it is reported with its line" {
    good
    awk 'NR == 2 { for (i = 0; i < 40000; i++) print i % 7 ? "{\"type\":\"later\",\"i\":" i "}" : "" } 1' good.dump >long.dump
    agree "$(allocdiff show long.dump)" "$(allocdiff show good.dump)"
    for line in 2 3000 9000 12001 25000 39999; do
        sed "${line}s/.*/{\"type\":/" long.dump >damaged.dump
        refused "damaged.dump:$line: the record is damaged" show damaged.dump
    done
}

@test "the sample of each released version is read completely" {
    local sample=$ROOT/tests/samples/v1
    same "$(allocdiff show --format json "$sample/run.dump" |
        jq -c '[.windows[] | [.name, .ops, .allocs, .bytes, .netBytes, (.sites | max_by(.bytes) | .function, .line)]]')" "$(cat "$sample/run.expected")"
}

@test "an unwritable path is named on stderr, and the program runs on" {
    for path in missing/x.dump . /dev/full; do
        run -7 --separate-stderr record "$path" "$SCRIPT" begin w alloc 1 8 end w 1 read w exit 7
        same "$output" '0 1 1 8 0 8'
        has "$stderr" "$path: "
        same "$(wc -l <<<"$stderr")" 1
    done
}

@test "the shim prints nothing, unless it replaces a dump or chooses its name" {
    run -0 record run.dump "$SCRIPT"
    same "$output" ''
    run -0 record run.dump "$SCRIPT"
    same "$output" "countalloc: replacing $PWD/run.dump"
    run -0 env LD_PRELOAD="$SHIM" "$SCRIPT" fork exec true join
    same "$output" "countalloc: writing $(echo "$PWD"/countalloc.script.*.dump)"
}

@test "a setting that makes no sense is named, and the run refused" {
    for setting in COUNTALLOC_STACKS=yes COUNTALLOC_SIGNAL=KILL; do
        run -0 record "$setting.dump" "$setting" "$SCRIPT"
        has "$output" "${setting%=*} must"
        refused "${setting%=*} must" show "$setting.dump"
    done
}

@test "the dump holds no value from the environment, and does not grow with allocations" {
    record few.dump TOKEN=hunter2 COUNTALLOC_STACKS=1 "$SCRIPT" alloc 1 8
    record many.dump COUNTALLOC_STACKS=1 "$SCRIPT" alloc 100000 8
    lacks "$(cat few.dump)" hunter2
    same "$(wc -l <many.dump)" "$(wc -l <few.dump)"
}

@test "an unrelated run that targets a file in use is noticed" {
    record run.dump "$SCRIPT" sleep 20000 3>&- &
    await grep -q '"start"' run.dump
    run -0 record run.dump "$SCRIPT"
    has "$output" 'in use by another run'
    refused 'still writing it' run -o run.dump -- "$SCRIPT"
    kill "$(sed -n 2p run.dump | jq .pid)"
    refused 'two runs wrote to this file' show run.dump
}

@test "a folder is one run in shards, wherever they were unpacked, and a copy is refused" {
    record base/ "$SCRIPT" begin w alloc 1 8 end w 1
    record base/ "$SCRIPT" begin w alloc 3 8 end w 1
    record head/job-1/ "$SCRIPT" begin w alloc 2 8 end w 1
    allocdiff run -o head/job-2/ -- "$SCRIPT" begin w alloc 3 8 end w 1
    run -1 allocdiff base/ head
    has "$output" '2 -> 2.5'
    cp head/job-1/*.dump head/again.dump
    refused 'would count twice' base head
}

@test "a write that fails after a flush makes the dump unusable, but does not harm the program" {
    compile life "$FIXTURES/life.c"
    run -0 record run.dump ./life file-size
    refused 'a write to the dump failed' show run.dump
}
