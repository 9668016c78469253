#!/usr/bin/env bats
# allocdiff git on a history of commits: --bisect.
# shellcheck disable=SC2154 # bats sets $output and $stderr
load helpers
load ../fixtures/suites/helpers

BUILD_SUITE='gcc -fno-builtin -o suite suite.c work.c -lcmocka'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    git init -q -b main .
    git config user.name Tester
    git config user.email tester@example.invalid
    cp "$SOURCES"/work.[ch] .
    cp "$SOURCES/cmocka.c" suite.c
    commit 'Add the suite'
    git tag start
}

commit() {
    echo "$1" >>history
    git add .
    git commit -qm "$1"
}

make_slower() {
    sed -i 's/long i = blocks +/long i = blocks + 2 +/' work.c
}

@test "--bisect finds the first commit with the rise, and names those that it skips" {
    commit 'First'
    echo broken >>work.c
    commit 'Break the build'
    sed -i '$d' work.c
    commit 'Mend the build'
    make_slower
    commit 'Allocate more'
    commit 'Last'
    run -1 --separate-stderr allocdiff git start --bisect --tests='test_*' --build "$BUILD_SUITE" --format json -- ./suite
    agree "$(jq -r '.firstRise | "\(.commit) \(.subject)"' <<<"$output")" "$(git log -1 --format='%H %s' HEAD~1)"
}

@test "--bisect works without --tests, and says when a skipped commit may be the first" {
    make_slower
    echo broken >>work.c
    commit 'Break the build'
    sed -i '$d' work.c
    commit 'Mend the build'
    run -1 allocdiff git start --bisect --runs 1 --build "$BUILD_SUITE" -- ./suite
    skipped=$(git rev-parse --short=12 HEAD~1)
    has "$output" "--bisect skipped $skipped (Break the build): the build"
    has "$output" "the first rise may instead be at $skipped"
    has "$output" 'Mend the build'
}

@test "--bisect blames the work tree when every commit passes, and does nothing without a rise" {
    commit 'First'
    run -0 --separate-stderr allocdiff git start --bisect --runs 1 --build "$BUILD_SUITE" --format json -- ./suite
    same "$(jq .firstRise <<<"$output")" null
    make_slower
    run -1 --separate-stderr allocdiff git start --bisect --runs 1 --build "$BUILD_SUITE" --format json -- ./suite
    same "$(jq -r .firstRise.commit <<<"$output")" "$(git rev-parse HEAD)-dirty"
}

@test "--bisect under --gate waste passes over a rise that the gate allows, or that is accepted" {
    echo 'void work(void); int main(void) { work(); }' >main.c
    printf '%s\n' '#include <stdlib.h>' 'void *volatile kept;' 'static void accepted(void) {' '}' 'void work(void) {' \
        'accepted();' '}' >work.c
    commit 'Start again'
    git tag -f start
    sed -i 's/^accepted();/&\nkept = calloc(1, 8); free(kept);/' work.c
    commit 'Allocate once'
    sed -i 's/^static void accepted.*/&\nkept = malloc(8); kept = 0;/' work.c
    commit $'Leak on purpose\n\nAllocdiff-Accept: accepted +1 allocs +8 B +8 B held'
    sed -i 's/^accepted();/&\nkept = malloc(64); kept = 0;/' work.c
    commit 'Leak'
    commit 'Last'
    run -1 --separate-stderr allocdiff git start --bisect --gate waste --runs 1 --warmup 0 --format json \
        --build 'gcc -g -fno-builtin -o program main.c work.c' -- ./program
    same "$(jq -r .firstRise.subject <<<"$output")" Leak
}
