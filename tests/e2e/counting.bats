#!/usr/bin/env bats
# The counts themselves: against valgrind, against a model, and through the header.

load helpers

# Compares allocs, frees and bytes with memcheck's.
agrees_with_valgrind() {
    local theirs
    theirs=$(env -i "$(command -v valgrind)" --run-libc-freeres=no --run-cxx-freeres=no "$@" 2>&1 >/dev/null |
        tr -d , | sed -n 's/.*total heap usage: \([0-9]*\) allocs \([0-9]*\) frees \([0-9]*\) bytes.*/[\1,\2,\3]/p')
    env -i COUNTALLOC_OUT=run.dump LD_PRELOAD="$SHIM" "$@" >/dev/null
    agree "$(figure run.dump "process:${1##*/}" '[.allocs, .frees, .bytes]')" "$theirs"
}

@test "sqlite3 is counted exactly as valgrind counts it" {
    agrees_with_valgrind "$(command -v sqlite3)" :memory: 'create table t(a); with recursive c(i) as (select 1 union all
        select i + 1 from c where i < 2000) insert into t select printf("%d", i * 7919) from c; select max(a) from t'
}

@test "jq is counted exactly as valgrind counts it" {
    agrees_with_valgrind "$(command -v jq)" -n '[range(500) | {id: ., name: tostring}] | group_by(.id % 7) | length'
}

@test "a C++ program is counted exactly as valgrind counts it" {
    compile containers "$FIXTURES/containers.cpp"
    agrees_with_valgrind ./containers
}

@test "what exit's last flush allocates and frees is counted as valgrind counts it" {
    compile late "$FIXTURES/late.c"
    agrees_with_valgrind ./late
}

@test "random allocator and window calls on three threads match a model" {
    compile model "$FIXTURES/model.c" -w
    local fields='.name, .ops, .allocs, .bytes, .frees, .reallocs, .failed, .netBytes'
    local modes=(0 1 live waste)
    for seed in 1 2 3 4 5 6 7 8; do
        record quick.dump COUNTALLOC_STACKS="${modes[seed % 4]}" ./model "$seed" >unsorted
        sort unsorted >expected
        record full.dump COUNTALLOC_PEAK=1 COUNTALLOC_STACKS=live ./model "$seed" >/dev/null
        allocdiff show --format json --exclude 'process:*' full.dump >full.json
        agree "$(jq -c ".windows[] | [$fields, .peakBytes]" full.json)" "$(cat expected)"
        # Sites sum to totals.
        agree "$(jq -c '[.windows[] | [.allocs, .bytes, .netBytes]]' full.json)" \
            "$(jq -c '[.windows[].sites | [map(.allocs), map(.bytes), map(.netBytes)] | map(add)]' full.json)"
        # On the fast paths, a peak over all threads is null.
        agree "$(allocdiff show --format json --exclude 'process:*' quick.dump | jq -c ".windows[] | [$fields, .peakBytes]")" \
            "$(jq -c 'if .[0] | startswith("all") then .[8] = null else . end' expected)"
    done
}

@test "another thread's work stays out of a thread window and lands in an all-thread one" {
    record run.dump "$SCRIPT" thread warm join all wide begin own thread other alloc 7 100 join alloc 1 10 end own 1 end wide 1
    same "$(figure run.dump own '[.allocs, .bytes]')" '[1,10]'
    same "$(figure run.dump wide '[.allocs, .bytes, .peakBytes]')" '[8,710,null]'
    same "$(figure run.dump wide '[.threads[] | [.name, .allocs]] | sort')" '[["other",7],["script",1]]'
}

@test "net is signed, and the peak is the highest of the entries" {
    record run.dump "$SCRIPT" hold 3 100000 begin drop release end drop 1 \
        begin twice hold 2 50 release end twice 1 begin twice hold 1 70 end twice 1 all solo alloc 2 9 end solo 1
    same "$(figure run.dump drop '[.frees, .netBytes, .peakBytes]')" '[3,-300000,0]'
    same "$(figure run.dump twice '[.ops, .netBytes, .peakBytes]')" '[2,70,100]'
    same "$(figure run.dump solo .peakBytes)" 9
    same "$(figure run.dump process:script .peakBytes)" 300000
}

@test "a pause keeps events and time out of named windows, but not out of the process" {
    record run.dump "$SCRIPT" all wide begin own hold 1 5 pause pause hold 9 9 resume sleep 300 resume end own 1 end wide 1
    for name in own wide; do
        same "$(figure run.dump $name '[.allocs, .peakBytes]')" '[1,5]'
        same "$(figure run.dump process:script ".timeNs - $(figure run.dump $name .timeNs) >= 300e6")" true
    done
    same "$(figure run.dump process:script '[.allocs, .peakBytes]')" '[10,86]'
}

@test "countalloc_read includes an entry that is still open, and fails for a name that was never begun" {
    run -0 record run.dump "$SCRIPT" begin w alloc 2 8 end w 3 begin w hold 1 4 read w end w 1 read other
    same "${lines[0]}" '0 3 3 20 4 8'
    same "${lines[1]}" '-1 18446744073709551615 18446744073709551615 18446744073709551615 -1 18446744073709551615'
}

@test "the header works from C99 and C++11, in PIE, non-PIE and a library, with and without the shim" {
    local flags=(-O2 -Wall -Wextra -Werror -pedantic -I"$ROOT/shim")
    gcc -std=c99 "${flags[@]}" -o c-pie "$FIXTURES/scope.c"
    gcc -std=c99 "${flags[@]}" -fno-pie -no-pie -o c-fixed "$FIXTURES/scope.c"
    g++ -std=c++11 "${flags[@]}" -Wold-style-cast -x c++ -o cxx "$FIXTURES/scope.c"
    gcc -std=c99 "${flags[@]}" -DLIBRARY -shared -fPIC -o libscope.so "$FIXTURES/scope.c"
    echo 'int measure(void); int main(void) { return measure(); }' | gcc -x c - -o user -L. -lscope -Wl,-rpath,"$PWD"
    for program in c-pie c-fixed cxx user; do
        run -0 "./$program"
        same "$output" 'active 0, read -1, unmeasured'
        run -0 record "$program.dump" "./$program"
        same "$output" 'active 1, read 0, 40 bytes'
    done
}

probe() {
    [ -x probe ] || compile probe "$FIXTURES/probe.c"
    rm -f run.dump
    record run.dump COUNTALLOC_STACKS=1 ./probe "$@"
}

@test "probe reads a cost on every call, with the stacks of one batch" {
    same "$(probe 1)" '0 32 32 768 192'
    same "$(figure run.dump step '[.ops, .allocs, .sites[0].function, .sites[0].allocs]')" '[32,32,"step",32]'
}

@test "probe reads a first-call cost as zero, and shows it as the cold cost" {
    same "$(probe 0)" '0 32 0 0 192'
    same "$(figure run.dump step .cold)" '{"allocs":1,"bytes":24}'
}

@test "probe catches a cost on every tenth call" {
    same "$(probe 10)" '0 32 3 72 192'
}

@test "probe misses a period longer than its batch, and a larger batch catches it" {
    same "$(probe 50)" '0 32 0 0 192'
    same "$(probe 50 0 2 100)" '0 100 2 48 264'
}

@test "probe fails without the shim, and its counts cannot be mistaken for zero" {
    compile probe "$FIXTURES/probe.c"
    same "$(./probe 1)" '-1 18446744073709551615 18446744073709551615 18446744073709551615 0'
}

@test "the library exports only the listed symbols, and links only libc" {
    # Only some linkers put their own symbol _etext in the dynamic table.
    agree "$(nm -D --defined-only "$SHIM" | awk '$3 != "_etext" {print $3}' | LC_ALL=C sort)" \
        "$(grep -vx _etext "$FIXTURES/exports.txt")"
    same "$(readelf -d "$SHIM" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -v ^ld-linux)" libc.so.6
}
