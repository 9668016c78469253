#!/usr/bin/env bats
# The shim, cross-built and run under qemu-user. The native allocdiff reads its dumps.
# tests/slow/systems.bats runs allocdiff itself there.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a subshell, in which bats sets $output and $stderr
load helpers

# cross OUTPUT SOURCE [FLAGS...]
cross() {
    local compiler=(aarch64-linux-gnu-gcc -D_GNU_SOURCE)
    [[ $2 == *.cpp ]] && compiler=(aarch64-linux-gnu-g++ -std=c++17 -fno-allocation-dce)
    "${compiler[@]}" -O1 -fno-builtin -pthread -I"$ROOT/shim" -o "$1" "${@:2}"
}

setup_file() {
    export ARM=$BATS_FILE_TMPDIR QEMU_LD_PREFIX=/usr/aarch64-linux-gnu MISSING=
    for tool in aarch64-linux-gnu-gcc aarch64-linux-gnu-g++ qemu-aarch64; do
        command -v $tool >/dev/null || { MISSING=$tool && return; }
    done
    [[ -e $UNPACKED/usr/lib/aarch64-linux-gnu ]] || { MISSING='libunwind for aarch64' && return; }
    make -s -C "$ROOT" BUILD="$ARM" CC=aarch64-linux-gnu-gcc CFLAGS='-O0 -mbranch-protection=standard' \
        CPPFLAGS= LDFLAGS= DEMANGLER=no "$ARM/libcountalloc.so"
    cross "$ARM/script" "$FIXTURES/script.c"
}

setup() {
    [[ -z $MISSING ]] || skip "$MISSING is not installed"
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -c 0
}

# emulate DUMP PROGRAM...: QEMU_SET_ENV keeps the shim out of qemu itself.
emulate() {
    env COUNTALLOC_OUT="$1" QEMU_SET_ENV="LD_PRELOAD=$ARM/libcountalloc.so" qemu-aarch64 "${@:2}"
}

# function_windows DUMP: the name, ops, allocs and bytes of each that was called.
function_windows() {
    allocdiff show --format json "$1" |
        jq -c '.windows | sort_by(.name)[] | select((.name | startswith("fn:")) and .ops) | [.name, .ops, .allocs, .bytes]'
}

@test "aarch64: nested and paused windows count exactly" {
    run -0 emulate a.dump "$ARM/script" begin outer hold 3 100 begin inner alloc 2 70000 end inner 2 \
        pause alloc 9 9 resume release hold 1 7 end outer 1 read inner
    same "$output" "0 2 2 140000 0 70000"
    same "$(figure a.dump outer '[.allocs, .bytes, .frees, .netBytes, .peakBytes]')" '[6,140307,5,7,70300]'
}

@test "aarch64: hooked functions behave and count as they do natively" {
    compile native "$FIXTURES/functions/calls.c" -O2
    cross calls "$FIXTURES/functions/calls.c" -O2 -mbranch-protection=standard
    for case in plain=parse 'arguments=pass_*' threads=work signals=on_signal,interrupted 'jumps=jump_*' \
        coroutines=task_step 'forks=*split'; do
        local way=${case%=*} globs=${case#*=}
        agree "$(COUNTALLOC_FUNCTIONS=$globs emulate arm.dump ./calls "$way")" \
            "$(record native.dump COUNTALLOC_FUNCTIONS="$globs" ./native "$way")"
        agree "$(function_windows arm.dump)" "$(function_windows native.dump)"
    done
}

@test "aarch64: random calls, tail calls, throws and jumps give a model's figures" {
    cross random "$FIXTURES/functions/random_calls.cpp" -O2 -mbranch-protection=standard
    COUNTALLOC_FUNCTIONS='step?' emulate a.dump -cpu max,pauth-impdef=on ./random 1 >expected
    agree "$(function_windows a.dump | jq -c '.[1:]')" "$(<expected)"
}

@test "aarch64: an allocator in the executable and a pool are counted" {
    cross own "$FIXTURES/script.c" "$FIXTURES/own_allocator.c"
    emulate a.dump ./own begin w alloc 3 8 hold 1 100 end w 1
    same "$(figure a.dump w '[.allocs, .bytes, .frees, .netBytes]')" '[4,124,3,100]'
    cross pool "$FIXTURES/allocators/pool.c"
    COUNTALLOC_POOLS=arena_alloc:2,arena_zeroed:1 emulate a.dump ./pool
    same "$(figure a.dump request '[.allocs, .bytes]')" '[102,10012]'
}

@test "aarch64: one extra byte in 100,000 operations is a regression" {
    emulate base.dump "$ARM/script" begin w alloc 99999 8 alloc 1 8 end w 100000
    emulate head.dump "$ARM/script" begin w alloc 99999 8 alloc 1 9 end w 100000
    run -1 allocdiff base.dump head.dump
    run -0 allocdiff head.dump base.dump
}

@test "aarch64: another thread's work lands only in the all-thread window" {
    # The first thread leaves its stack behind, so that creating the second allocates nothing.
    emulate a.dump "$ARM/script" thread first join all every begin mine alloc 1 10 \
        thread second alloc 5 1000 join end mine 1 end every 1
    same "$(figure a.dump mine '[.allocs, .bytes]')" '[1,10]'
    same "$(figure a.dump every '[.allocs, .bytes]')" '[6,5010]'
}

@test "aarch64: a forked child starts from zero, and is added to its parent" {
    emulate a.dump "$ARM/script" begin w alloc 2 10 end w 1 fork begin w alloc 3 10 end w 1 join
    same "$(figure a.dump w '[.ops, .allocs, .bytes]')" '[2,5,50]'
}

@test "aarch64: SIGTERM writes the dump and still ends the program" {
    run -143 emulate a.dump "$ARM/script" begin w alloc 2 10 end w 1 kill 15
    same "$(figure a.dump w .bytes)" 20
}

@test "aarch64: each form of operator new counts once, at the size asked for" {
    cross operators "$FIXTURES/aarch64/operators.cpp"
    emulate a.dump ./operators
    same "$(figure a.dump operators '[.allocs, .bytes, .frees, .netBytes]')" '[5,11111,5,0]'
}

@test "aarch64: the probe reads a cost on every call, on every tenth, and none for the first" {
    cross probe "$FIXTURES/aarch64/probe.c"
    same "$(emulate a.dump ./probe)" "every 32 tenth 3 first 0"
}

# unharmed SOURCE: a program of tests/programs does under the shim what it does alone, and its markers count.
# Those left out exec (which leaves qemu), need jemalloc or x86-64, ask for less stack than aarch64's minimum,
# or get round the shim.
unharmed() {
    local source=$ROOT/tests/programs/$1 plugin flags size count expected
    for plugin in $(sed -n 's,^// plugin: ,,p' "$source" | xargs); do
        cross "lib${plugin%.*}.so" "$ROOT/tests/programs/plugins/$plugin" -shared -fPIC
    done
    read -ra flags < <(sed -n 's,^// build: ,,p' "$source" && echo)
    read -r size count < <(sed -n 's,^// marker: ,,p' "$source")
    expected=$(sed -n 's,^// exit: ,,p' "$source")
    # shellcheck disable=SC2016
    cross program "$source" -L. -Wl,-rpath,'$ORIGIN' "${flags[@]}"

    run "-$expected" --separate-stderr qemu-aarch64 ./program
    local alone=$output
    run "-$expected" --separate-stderr emulate a.dump ./program
    same "$output" "$alone"
    allocdiff show --expect-exit "$expected" a.dump
    same "$(figure a.dump process:program ".allocs >= $count and .bytes >= $size * $count")" true
}

@test "aarch64: chdir_clearenv is unharmed and counted" {
    unharmed chdir_clearenv.c
}

@test "aarch64: close_all_fds is unharmed and counted" {
    unharmed close_all_fds.c
}

@test "aarch64: dlclose_reuse is unharmed and counted" {
    unharmed dlclose_reuse.c
}

@test "aarch64: early_late is unharmed and counted" {
    unharmed early_late.c
}

@test "aarch64: edge_cases is unharmed and counted" {
    unharmed edge_cases.c
}

@test "aarch64: fork_threads is unharmed and counted" {
    unharmed fork_threads.c
}

@test "aarch64: loader_lock is unharmed and counted" {
    unharmed loader_lock.c
}

@test "aarch64: new_operators is unharmed and counted" {
    unharmed new_operators.cpp
}

@test "aarch64: plugin_unwind is unharmed and counted" {
    unharmed plugin_unwind.c
}

@test "aarch64: raw_exit is unharmed and counted" {
    unharmed raw_exit.c
}

@test "aarch64: signal_handlers is unharmed and counted" {
    unharmed signal_handlers.c
}
