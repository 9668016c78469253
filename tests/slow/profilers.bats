#!/usr/bin/env bats
# Checks the peak by stack against DHAT, temporaries against heaptrack, and leaks against valgrind.
# bats file_tags=slow
load ../e2e/helpers

SQLITE=(sqlite3 :memory: "$(sed 's/200000/20000/' "$ROOT/tests/workloads/insert.sql")")
LUA=(lua5.4 "$ROOT/tests/workloads/trees.lua" 10)

# differs_by_at_most LIMIT FIRST SECOND
differs_by_at_most() {
    echo "# $2 against $3" >&3
    (($2 > 0 && $2 - $3 <= $1 && $3 - $2 <= $1))
}

peak_agrees_with_dhat() {
    record run.dump COUNTALLOC_STACKS=live "$@" >/dev/null
    valgrind -q --tool=dhat --read-inline-info=no --dhat-out-file=dhat.json "$@" >/dev/null
    local ours theirs comparable shared
    read -r ours theirs comparable shared < <(python3 "$FIXTURES/dhat_peak.py" run.dump dhat.json)
    same "$(figure run.dump "process:$1" '[.sites[].peakBytes] | add')" "$ours"
    differs_by_at_most $((ours / 1000)) "$ours" "$theirs"
    differs_by_at_most $((ours / 1000)) "$comparable" "$shared"
    ((comparable > ours / 2))
}

# heaptrack packs with zstd if that is installed.
unpack() {
    if [[ $1 == *.zst ]]; then zstd -dc "$1"; else gzip -dc "$1"; fi
}

# heaptrack's own total leaves out a block if another was freed in between, so both definitions are applied to
# its trace of events: `+ SIZE STACK ADDRESS` and `- ADDRESS`.
temporaries_agree_with_heaptrack() {
    record run.dump COUNTALLOC_STACKS=live "$@" >/dev/null
    heaptrack --raw -o trace "$@" >/dev/null 2>&1
    local ours traced adjacent
    ours=$(figure run.dump "process:$1" '[.sites[].temporary] | add')
    read -r traced adjacent < <(unpack trace.raw.* | awk '
        $1 == "+" { last = $4 ""; frees = 0 }
        $1 == "-" { if ($2 "" == last) { traced++; adjacent += frees == 0; last = "" } frees++ }
        END { print traced + 0, adjacent + 0 }')
    echo "# $adjacent by heaptrack's own definition" >&3
    differs_by_at_most 2 "$ours" "$traced"
}

@test "sqlite's peak by stack is DHAT's" { peak_agrees_with_dhat "${SQLITE[@]}"; }
@test "lua's peak by stack is DHAT's" { peak_agrees_with_dhat "${LUA[@]}"; }
@test "sqlite's temporaries are heaptrack's" { temporaries_agree_with_heaptrack "${SQLITE[@]}"; }
@test "lua's temporaries are heaptrack's" {
    temporaries_agree_with_heaptrack lua5.4 -e 'for i = 1, 5000 do local t = {} for j = 1, i % 40 do t[j] = j end end'
}

# leaks_agree_with_valgrind COMMAND...: prints the blocks and bytes that both call lost.
leaks_agree_with_valgrind() {
    rm -f run.dump
    record run.dump COUNTALLOC_STACKS=waste "$@" >/dev/null
    allocdiff show --format json run.dump >run.json
    same "$(jq -c '[.notes[] | select(contains("leaks"))]' run.json)" '[]'
    valgrind --leak-check=summary --undef-value-errors=no --run-libc-freeres=no --log-file=valgrind.log "$@" >/dev/null
    has "$(<valgrind.log)" 'HEAP SUMMARY'
    local theirs
    theirs=$(tr -d , <valgrind.log | awk '/(definitely|indirectly) lost:/ { bytes += $4; blocks += $7 } END { print blocks + 0, bytes + 0 }')
    echo "# $1: $theirs" >&3
    same "$(jq -r '[.findings[] | select(.kind == "leak")] | "\(map(.allocs) | add // 0) \(map(.bytes) | add // 0)"' run.json)" "$theirs"
}

@test "the workloads leak what valgrind says" {
    sed 's/15000/100/' "$ROOT/tests/workloads/lists.cmake" >lists.cmake
    leaks_agree_with_valgrind "${SQLITE[@]}"
    leaks_agree_with_valgrind "${LUA[@]}"
    leaks_agree_with_valgrind cmake -P lists.cmake
    PYTHONMALLOC=malloc leaks_agree_with_valgrind /usr/bin/python3 -c 'import json; json.dumps([{i: str(i)} for i in range(2000)])'
}

@test "programs that do leak, leak what valgrind says" {
    compile roots "$FIXTURES/waste/roots.c" -O0
    leaks_agree_with_valgrind ./roots
    # shellcheck disable=SC2016 # the $ signs are perl's
    leaks_agree_with_valgrind perl -e 'my %h; $h{$_} = [$_] for 1 .. 100'
    has "$(jq -c '[.findings[].kind]' run.json)" leak
}
