#!/usr/bin/env bats
# bats file_tags=reporter
# allocdiff git builds head while it builds base, with the result that building them in turn has.
# shellcheck disable=SC2016,SC2154 # builds expand their own variables; bats sets $stderr
load helpers
load ../fixtures/project/repository
load ../fixtures/project/gate

# at_once HEAD_BUILD [BASE_BUILD]: sets $SCRIPT to a build in which base waits until head's has begun.
at_once() {
    unshare --mount true 2>/dev/null || unshare --user --map-root-user --mount true 2>/dev/null ||
        skip "this host allows no mount namespace"
    add_allocation
    SCRIPT="if grep -q MARK bench.c; then
        for _ in \$(seq 500); do test -s '$TMPDIR'/allocdiff-*/head/begun && break; sleep 0.02; done
        test -s '$TMPDIR'/allocdiff-*/head/begun && ${2:-make}
    else
        test ! -e begun && pwd >begun && $1
    fi"
}

@test "early build: head is built during base's build, at the same path" {
    at_once 'make && mkdir ../beside' 'make && test "$(cat "$TMPDIR"/allocdiff-*/head/begun)" = "$PWD" && test ! -e ../beside'
    before=$(state)
    gate 1 --build "$SCRIPT"
    has "$output" "bench.c:$MARKED_LINE  (changed here)"
    same "$(state)" "$before"
}

@test "early build: one that writes outside its tree is done again after base's, even if it ignores the error" {
    log=$BATS_TEST_TMPDIR/log
    at_once "{ echo head >>'$log'; make; }" "sleep 0.1 && echo base >>'$log' && make"
    gate 1 --build "$SCRIPT"
    same "$(xargs <"$log")" 'base head'
}

@test "early build: one that opens a socket is done again outside the sandbox" {
    echo '#include <sys/socket.h>
int main(int argc, char **argv) { return socket(argv[1][0] == 108 ? AF_UNIX : AF_INET, SOCK_STREAM, 0) < 0; }' >../socket.c
    cc -o ../socket ../socket.c
    at_once "{ '$BATS_TEST_TMPDIR/socket' local || touch refused; '$BATS_TEST_TMPDIR/socket' network && touch online && make; }" \
        'make && cd "$TMPDIR"/allocdiff-*/head && timeout 20 sh -c "until test -e refused; do sleep 0.02; done" &&
            sleep 0.1 && test ! -e online'
    gate 1 --build "$SCRIPT"
}

# A sleep of this length is found by its argument.
has_no_sleeper() {
    ! grep -qsaxP "sleep\x00100\.$$\x00" /proc/[0-9]*/cmdline
}

@test "early build: it is ended when base's build fails, and by an interrupt before or after base's has ended" {
    at_once "sleep 100.$$" false
    before=$(state)
    gate 2 --build "$SCRIPT"
    has "$stderr" 'the build of base'
    await has_no_sleeper
    for base in "touch '$BATS_TEST_TMPDIR/ready' && sleep 100.$$" "touch '$BATS_TEST_TMPDIR/ready'"; do
        rm -f ../ready
        at_once "sleep 100.$$" "$base"
        allocdiff git main "${QUICK[@]}" --build "$SCRIPT" -- ./bench 2>../errors 3>&- &
        await test -e ../ready
        sleep 0.1
        kill -TERM $!
        wait $! || status=$?
        same "$status" 143
        await has_no_sleeper
        same "$(state | grep -v bench.c)" "$(grep -v bench.c <<<"$before")"
    done
}
