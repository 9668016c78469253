#!/usr/bin/env bats
# Programs that install a seccomp filter are never killed for the shim's system calls.

load helpers

setup_file() {
    compile "$BATS_FILE_TMPDIR/sandbox" "$FIXTURES/sandbox.c" -lseccomp
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR/sandbox" .
    run ./sandbox prctl write,exit_group
    [[ $status != 77 ]] || skip 'the kernel refuses seccomp filters'
}

# survives HOW CALLS [THEN...]: the program runs to its end with each kind of stacks, and its blocks are counted.
survives() {
    for stacks in 0 1 live; do
        run -0 record "$stacks.dump" COUNTALLOC_STACKS=$stacks ./sandbox "$@"
        same "$output $(figure "$stacks.dump" w '[.allocs, .bytes]')" 'done [100,777100]'
    done
    same "$(figure 1.dump w '[.sites[].allocs] | add')" 100
    run -0 allocdiff 1.dump 1.dump --allow-same-build --strict
}

@test "a program that allows itself only to write and exit is measured" {
    survives prctl write,exit_group
}

@test "a filter from libseccomp is noticed" {
    survives libseccomp write,brk,mmap,munmap,getrandom,exit_group
}

@test "strict mode is noticed" {
    run ./sandbox strict write
    [[ $status != 77 ]] || skip 'strict mode cannot be entered under another filter'
    survives strict write
}

@test "a child that is forked under a filter is measured apart from its parent" {
    # From glibc 2.41, fork itself blocks signals.
    survives prctl write,exit_group,clone,set_robust_list,wait4,rt_sigprocmask fork
    same "$(figure 0.dump w/children .allocs)" 10
}

@test "a filter is still respected after an exec" {
    survives prctl '!uname,personality,sched_getaffinity,getpid,prctl,madvise,ioctl,getcwd,rt_sigprocmask,rt_sigaction' \
        exec "$SCRIPT" alloc 3 8
    same "$(figure 0.dump process:script .allocs)" 3
}

@test "a program that may not write to the dump runs to its end, and is refused" {
    run -0 record run.dump ./sandbox prctl write=1,exit_group
    same "$output" 'done'
    refused 'ran under a seccomp filter' show run.dump
}

@test "SIGTERM still ends a program whose filter forbids the shim's handler" {
    mkfifo out
    env COUNTALLOC_OUT=run.dump LD_PRELOAD="$SHIM" ./sandbox prctl write,pause,ppoll term >out 3>&- &
    read -r <out
    kill $!
    wait $! || status=$?
    same "$status" 143
}
