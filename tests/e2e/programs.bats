#!/usr/bin/env bats
# tests/programs, and real programs: the same output and status as natively, and every marker block counted.
# shellcheck disable=SC2030,SC2031 # each test is a subshell of its own
load helpers

header() {
    sed -n "s|^// $1: ||p" "$2"
}

# unharmed NAME [refused]: builds a program as its header says, and runs it with and without stacks.
unharmed() {
    local source plugin size count flags native
    source=$(echo "$ROOT/tests/programs/$1".c*)
    for plugin in $(header plugin "$source"); do
        compile "lib${plugin%.*}.so" "$ROOT/tests/programs/plugins/$plugin" -shared -fPIC
    done
    read -ra flags < <(header build "$source") || true
    # shellcheck disable=SC2016 # for the loader
    compile "$1" "$source" -w -L. -Wl,-rpath,'$ORIGIN' "${flags[@]}"
    read -r size count < <(header marker "$source")
    run --separate-stderr "./$1"
    same "$status" "$(header exit "$source")"
    native="$status $output"
    for stacks in 0 1 live waste; do
        run --separate-stderr record "$stacks.dump" COUNTALLOC_STACKS=$stacks "./$1"
        same "$status $output" "$native"
        if [[ ${2:-} == refused ]]; then
            run -2 allocdiff show "$stacks.dump"
        elif [[ $stacks != 0 ]]; then
            same "$(markers "$stacks.dump" "$size")" "$count"
        else
            # Without stacks there are only totals, which the markers must be part of.
            same "$(figure 0.dump "process:$1" ".bytes >= $size * $count")" true
        fi
    done
}

@test "asan_binary runs, and is refused" {
    unharmed asan_binary refused
    has "$output" sanitizer
}

@test "chdir_clearenv is unharmed and counted" { unharmed chdir_clearenv; }
@test "close_all_fds is unharmed and counted" { unharmed close_all_fds; }
@test "deepbind is unharmed and counted" { unharmed deepbind; }
@test "early_late is unharmed and counted" { unharmed early_late; }
@test "exec_self is unharmed and counted" { unharmed exec_self; }
@test "fork_threads is unharmed and counted" { unharmed fork_threads; }
@test "linked_jemalloc is unharmed and counted" { unharmed linked_jemalloc; }
@test "loader_lock is unharmed and counted" { unharmed loader_lock; }
@test "plugin_unwind is unharmed and counted" { unharmed plugin_unwind; }
@test "raw_exit is unharmed and counted" { unharmed raw_exit; }
@test "signal_handlers is unharmed and counted" { unharmed signal_handlers; }
@test "small_stack is unharmed and counted" { unharmed small_stack; }

@test "static_binary runs, and is refused" {
    unharmed static_binary refused
    has "$output" static
}

@test "jit_frames is unharmed and counted" {
    [[ $(uname -m) == x86_64 ]] || skip 'it generates x86-64 code'
    unharmed jit_frames
}

@test "dlclose_reuse, with each plugin's blocks under its own function" {
    unharmed dlclose_reuse
    same "$(figure 1.dump process:dlclose_reuse '[.sites[] | select(.largest == 7771) | [.function, .allocs]]')" \
        '[["second_allocate",60],["first_allocate",30]]'
}

@test "edge_cases, with each failure counted once" {
    unharmed edge_cases
    same "$(figure 0.dump process:edge_cases .failed)" 6
}

@test "new_operators, with each failure counted once, on every allocator" {
    unharmed new_operators
    same "$(figure 0.dump process:new_operators .failed)" 2
    for library in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
        agree "$(record "$library.dump" LD_PRELOAD="$SHIM:$library" COUNTALLOC_STACKS=1 ./new_operators 2>/dev/null)" \
            "$(LD_PRELOAD=$library ./new_operators 2>/dev/null)"
        same "$(markers "$library.dump" 7771) $(figure "$library.dump" process:new_operators .failed)" '8 2'
    done
}

@test "every program in the folder has a test" {
    for source in "$ROOT"/tests/programs/*.c*; do
        grep -q "unharmed $(basename "${source%.*}")\\b" "$BATS_TEST_FILENAME"
    done
}

# Since version 2.37, mold puts all notes in one segment that is aligned to 8, and pads none of them.
@test "a build ID is found in a note segment that is laid out as mold's is" {
    printf '#include <stdlib.h>\nint main(void)\n{\n    return !malloc(3);\n}\n' >program.c
    compile program program.c -fuse-ld=bfd -Wl,--build-id=sha1
    python3 - <<'END'
import struct
with open("program", "r+b") as file:
    data = bytearray(file.read())
    (start,), (count,) = struct.unpack_from("Q", data, 32), struct.unpack_from("H", data, 56)
    for at in range(start, start + 56 * count, 56):
        kind, _, offset = struct.unpack_from("IIQ", data, at)
        if kind == 4 and struct.unpack_from("III", data, offset) == (4, 20, 3):
            struct.pack_into("QQQ", data, at + 32, 36, 36, 8)
            file.seek(0)
            file.write(data)
            break
    else:
        raise SystemExit("no segment starts with the build ID")
END
    record a.dump COUNTALLOC_STACKS=1 ./program
    same "$(figure a.dump process:program '[.sites[] | [.function, .line]]')" '[["main",4]]'
}

# as_natively STATUS COMMAND...: the command exits with STATUS, and behaves the same under the shim.
as_natively() {
    run "-$1" "${@:2}"
    local native="$status $output"
    for stacks in 0 1; do
        run record "$stacks.dump" COUNTALLOC_STACKS=$stacks "${@:2}"
        same "$status $output" "$native"
        same "$(allocdiff show --format json "$stacks.dump" | jq -c '.windows | [any(.allocs > 0), map(.problem // empty)]')" '[true,[]]'
        rm "$stacks.dump"
    done
}

# shellcheck disable=SC2016 # for the programs to expand
@test "bash, perl and git behave as they do natively" {
    as_natively 3 bash -c 'trap -p; for i in 1 2; do echo "$(echo $i | tr 12 ab)"; done; (exit 3)'
    as_natively 2 perl -e 'print join(",", map { $SIG{$_} // "default" } qw(INT TERM)), `echo x`; fork or exit; wait; exit 2'
    git init -q repo
    git -C repo -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m first
    as_natively 0 git -C repo log --stat
}

@test "python3 behaves as it does natively, and Ctrl-C raises KeyboardInterrupt" {
    local program='
import os, signal, subprocess, time
print(subprocess.check_output(["echo", "child"]), signal.getsignal(signal.SIGTERM))
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(5)
except KeyboardInterrupt:
    print("interrupted")'
    as_natively 0 env --default-signal /usr/bin/python3 -c "$program"
    has "$output" interrupted
}

# bats test_tags=slow
@test "gcc builds the same program under the shim" {
    as_natively 0 sh -c "gcc -O1 -o first '$ROOT/tests/programs/exec_self.c' && cksum first"
}

@test "node behaves as it does natively" {
    as_natively 4 node -e 'console.log(require("child_process").execSync("echo hi") + ""); setTimeout(() => process.exit(4), 1)'
}

@test "a Rust program behaves as it does natively" {
    command -v rustc || skip 'there is no rustc'
    rustc -o program - <<'RUST'
fn main() {
    let panicked = std::thread::spawn(|| std::panic::resume_unwind(Box::new(vec![1; 9]))).join().is_err();
    println!("{} {:?}", panicked, std::process::Command::new("echo").arg("child").output());
}
RUST
    as_natively 0 ./program
}
