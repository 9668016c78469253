#!/usr/bin/env bats
# --tests against each real framework but GoogleTest, which is in test_suites.bats.
# shellcheck disable=SC2154 # bats sets $output and $stderr
load helpers
load ../fixtures/suites/helpers

setup_file() {
    compile "$SUITES/work.o" "$SOURCES/work.c" -c
    # Several tests use these, and may run at once.
    suite harness harness.c
    suite plain plain.c
}

# Both versions run the same source. A test with sections or a generator is one window of one op.
check_catch2() {
    measure -- "$SUITES/$1"
    same "$(tests_of run.dump | grep -v -e /sections= -e /generator= -e lazy= | LC_ALL=C sort)" "$1/#5=5
$1/-a, \"b\" \\ ~<c> & f(x) [d]=4
$1/changes=3
$1/fixture=3
$1/nothing=0
$1/operator*=6
$1/operator*==7"
    within "$(allocs_of "$1/sections")" 8000 8100
    within "$(allocs_of "$1/generator")" 3000 3100
    same "$(figure run.dump "test:$1/sections" .ops)" 1

    measure -- "$SUITES/$1" --reporter compact '[tagged],hidden'
    same "$(tests_of run.dump)" "$1/changes=3
$1/hidden=8"
    settles "$SUITES/$1 --order decl 'second lazy'" "$SUITES/$1 --order decl '*lazy'" "$1/second lazy"
    FAIL=1 test_refused "test:$1/second lazy: the test failed" run --tests -- "$SUITES/$1"
}

@test "Catch2 2: each test has a window, whatever its name holds" {
    [[ -e /usr/lib/libCatch2WithMain.a ]] || skip 'Catch2 2 is not installed with its library'
    suite two catch2.cpp -lCatch2WithMain
    check_catch2 two
}

@test "Catch2 3: the same, its random order is the same each time, and its shards divide the tests" {
    newer include/catch2/catch_test_macros.hpp
    suite three catch2.cpp -DVERSION_3 "${NEWER[@]}" -lCatch2Main -lCatch2
    check_catch2 three
    run -0 allocdiff run --tests --repeat 3 -- "$SUITES/three"
    has "$output" STEADY
    for index in 0 1; do
        allocdiff run --tests -o shards/ -- "$SUITES/three" --shard-count 2 --shard-index $index
    done
    agree "$(tests_of shards | cut -d= -f1)" "$(tests_of countalloc.1.dump | cut -d= -f1)"
}

check_doctest() {
    measure -- "$SUITES/$1"
    same "$(tests_of run.dump | grep -v -e /subcases= -e '/may fail=' | cut -d/ -f2- | LC_ALL=C sort)" 'a*, "b" \ <c> & f(x) [d]=4
changes=3
empty@list=5
empty@map=6
first lazy=7
nothing=0
second lazy=0
twin#2=2
twin=1'
    within "$(allocs_of "$1/subcases")" 8000 8100
    measure -- "$SUITES/$1" -tce=subcases,*lazy --first=3 --last=3 --reporters=console,junit
    same "$(tests_of run.dump)" "$1/changes=3"
    settles "$SUITES/$1 -tce=first*,may*" "$SUITES/$1 -tce=may*" "$1/second lazy"
    FAIL=1 test_refused "test:$1/second lazy: the test failed" run --tests -- "$SUITES/$1"
    run -1 allocdiff ab --tests --runs 1 --base "$SUITES/$1 -ts=list" --head "EXTRA=1 $SUITES/$1 -tc=empty"
}

@test "doctest: each test has a window, filters and ranges hold, and namesakes are told apart" {
    suite doctest doctest.cpp
    check_doctest doctest
}

# bats test_tags=slow
@test "doctest 2.5: the same" {
    newer include/doctest/doctest.h
    suite newer doctest.cpp "${NEWER[@]}"
    check_doctest newer
}

make_crate() {
    command -v cargo >/dev/null || skip 'cargo is not installed'
    mkdir src
    cp "$SOURCES/lib.rs" src/
    printf '[package]\nname = "suite"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
    cargo test --offline --no-run
}

@test "cargo test: ignored tests are left alone, doc tests are named as not judged, and the harness stays out" {
    make_crate
    RUST_BACKTRACE=1 measure -- cargo test --offline
    same "$(tests_of run.dump | grep -v panics=)" 'suite/tests::lazy_and_first_of_its_kind=7
suite/tests::lazy_and_second=0
suite/tests::nothing=0
suite/tests::work=3
suite/tests::work_and_print=4'
    within "$(allocs_of suite/tests::panics)" 1000 1005
    has "$(<run.log)" 'src/lib.rs - work (line 5) ... ok'
    has "$(<run.log)" 'doc tests ran, but are not judged'

    measure -- cargo test --offline --lib -- --include-ignored --skip panics --skip lazy --test-threads 2 work ignored
    same "$(tests_of run.dump | cut -d: -f3 | xargs)" 'ignored=5 work=3 work_and_print=4'

    allocdiff ab --tests --runs 2 --allow-same-build --keep kept --base 'cargo test --offline' \
        --head 'cargo test --offline -- --skip first'
    same "$(grep -l '"name":"rustc"' kept/*.dump | xargs)" 'kept/base.1.dump kept/head.1.dump'
    (($(find kept -name '*.dump' | wc -l) > 2))

    tests=$(find target/debug/deps -name 'suite-*' -executable)
    settles "$tests --skip first" "$tests" suite/tests::lazy_and_second
    FAIL=1 test_refused 'test:suite/tests::lazy_and_second: the test failed' run --tests -- "$tests"
    lacks "$(grep '^allocdiff: ' <<<"$stderr")" panics

    # The harness's main thread starts to wait while the test's thread starts to run.
    run -0 allocdiff run --tests --repeat 20 -- "$tests" nothing
    for dump in countalloc.*.dump; do
        same "$(tests_of "$dump")" suite/tests::nothing=0
    done
}

@test "cargo-nextest: each test has a process, and the starts that only list tests do not count" {
    newer bin/cargo-nextest
    make_crate
    measure -- "$PREFIX/bin/cargo-nextest" nextest run --offline lazy
    same "$(tests_of run.dump | cut -d: -f3 | xargs)" 'lazy_and_first_of_its_kind=7 lazy_and_second=7'
    same "$(allocdiff show --format json run.dump | jq '[.windows[].name | select(startswith("test:"))] | length')" 3
}

@test "cmocka: each test has its own fixture, tests may share a function, and one that fails is named" {
    suite cmocka cmocka.c -lcmocka
    measure -- "$SUITES/cmocka"
    same "$(tests_of run.dump | cut -d/ -f2 | xargs)" 'five=35 six=36 test_calls_another=4 test_changes=3 test_lazy=7 test_may_fail=2'
    same "$(allocs_of cmocka)" 1000
    settles "$SUITES/cmocka" "MORE=1 $SUITES/cmocka" cmocka/test_lazy
    FAIL=1 test_refused 'test:cmocka/test_may_fail: the test failed' run --tests -- "$SUITES/cmocka"
    lacks "$(grep '^allocdiff: ' <<<"$stderr")" test_changes
    measure --tests='test_c*' -- "$SUITES/cmocka"
    same "$(tests_of run.dump | xargs)" 'cmocka/test_calls_another=4 cmocka/test_changes=3'
    strip -o stripped "$SUITES/cmocka"
    test_refused 'stripped is stripped' run --tests -- ./stripped
}

@test "Check: tests are measured in the children that it forks, and without them" {
    read -ra libraries < <(pkg-config --libs check)
    suite check check.c "${libraries[@]}"
    for variable in CRASH=1 CK_FORK=no; do
        measure --env $variable -- "$SUITES/check"
        same "$(tests_of run.dump | cut -d/ -f2- | xargs)" 'test_changes=3030 test_loop/1=31 test_loop/2=32 test_may_fail=30'
        same "$(figure run.dump test:check '[.allocs, .netBytes]')" '[1000,0]'
    done
    run -0 allocdiff ab --tests --base "$SUITES/check" --head "MORE=1 $SUITES/check"
    CRASH=1 FAIL=1 test_refused 'test:check/test_may_fail: the test failed' run --tests -- "$SUITES/check"
    lacks "$stderr" 'also at fault'
    FAIL=1 test_refused 'test:check/test_may_fail_fn: the test' run --tests='test_*' -- "$SUITES/check"
}

@test "Unity: tests are named by RUN_TEST, or by their functions under a generated runner" {
    for runner in WRITTEN GENERATED; do
        suite unity unity.c -D$runner
        measure -- "$SUITES/unity"
        same "$(tests_of run.dump)" unity/test_lazy=37
        same "$(allocs_of unity)" 1000
        settles "$SUITES/unity" "MORE=1 $SUITES/unity" unity/test_lazy
        FAIL=1 test_refused 'test:unity/test_lazy: the test failed' run --tests -- "$SUITES/unity"
    done
}

@test "GLib: tests are named by their paths, and meson reads their TAP" {
    read -ra flags < <(pkg-config --cflags --libs glib-2.0)
    suite glib glib.c "${flags[@]}"
    printf '%s\n' "project('example')" "test('glib', find_program('$SUITES/glib'), protocol: 'tap')" >meson.build
    meson setup b >/dev/null
    measure -- meson test -C b
    has "$(<run.log)" '4 subtests passed'
    same "$(tests_of run.dump | cut -d/ -f2- | xargs)" 'fixture/changes=7 group/five=5 group/lazy=7 group/six=6'
    settles "$SUITES/glib" "MORE=1 $SUITES/glib" glib/group/lazy
    FAIL=1 test_refused 'test:glib/group/lazy: the test failed' run --tests -- "$SUITES/glib"
}

@test "Google Benchmark: a window has the loop alone, and its ops are a fixed number of iterations" {
    suite benchmark benchmark.cpp -lbenchmark
    measure -- "$SUITES/benchmark"
    same "$(allocdiff show --format json run.dump | jq -c '[.windows[] | select(.name | contains("/")) | [.name[15:], .ops, .allocs]]')" \
        '[["Changes/2",16,32],["Changes/3/threads:2",32,96],["Changes/4/iterations:5",5,20]]'
    run -0 allocdiff ab --tests --base "$SUITES/benchmark" --head "MORE=1 $SUITES/benchmark"
}

# bats test_tags=slow
@test "Criterion and CppUTest: the manual's globs name the tests, and one more test moves nothing" {
    mkdir more
    for case in 'criterion criterion.c *_impl -lcriterion group_changes_impl' \
        'cpputest cpputest.cpp *_Test::testBody -lCppUTest TEST_Group_Changes_Test::testBody'; do
        read -r name source glob library changes <<<"$case"
        suite "$name" "$source" -DMORE "$library"
        mv "$SUITES/$name" more/
        suite "$name" "$source" "$library"
        run -1 --separate-stderr allocdiff ab --tests="$glob" --runs 2 --format json --base "$SUITES/$name" --head "EXTRA=1 more/$name"
        same "$(rows .regressed)" "test:$name/$changes"
    done
}

@test "Boost.Test: tests are named by their paths, and a failure shows the suite's output" {
    suite boost boost.cpp -lboost_unit_test_framework
    measure -- "$SUITES/boost"
    same "$(tests_of run.dump | cut -d= -f1 | xargs)" 'boost/group/changes boost/group/first_lazy boost/group/may_fail'
    settles "$SUITES/boost -t group/changes" "$SUITES/boost -t group/first_lazy,changes" boost/group/changes
    test_refused 'test:boost/group/may_fail: the test failed' ab --tests --base "$SUITES/boost" --head "FAIL=1 $SUITES/boost"
    has "$stderr" 'as asked'
    measure --tests='*::test_method' -- "$SUITES/boost"
    same "$(allocs_of boost/group::changes::test_method)" 3
    FAIL=1 test_refused 'a test failed: boost exited with status 201' run --tests='*::test_method' -- "$SUITES/boost" --no_color_output
}

@test "a harness of the project's own: its tests are settled, and only its cost for each test may grow" {
    sides=(ab --tests='test_*' --runs 1 --format json --base "$SUITES/harness" --head)
    run -0 allocdiff "${sides[@]}" "MORE=1 $SUITES/harness"
    # The new test takes a cost from the old one that is greater than its rise.
    run -1 --separate-stderr allocdiff "${sides[@]}" "MORE=1 EXTRA=2 SHARED=1 $SUITES/harness"
    same "$(rows .regressed)" 'test:harness test:harness/test_lazy'
    test_refused 'the nearest names are test_last' run --tests=tset_last -- "$SUITES/harness"
}

@test "the tests before one that aborts on base are judged, and those after it are new" {
    run -1 --separate-stderr allocdiff ab --tests='test_*' --runs 1 --format json --base "FAIL=1 $SUITES/harness" --head "EXTRA=1 $SUITES/harness"
    same "$(rows .regressed)" test:harness/test_lazy
    same "$(jq -c .summary.added <<<"$output")" '["test:harness","test:harness/test_last"]'
}

@test "with no framework and no glob, each of the project's executables has a window, and tools have none" {
    cp "$SUITES/plain" one
    cp one two
    # shellcheck disable=SC2016 # make expands these
    printf 'check:\n\tEXTRA=$(MORE) ./one | sort\n\t./two\n\t! STATUS=$(REFUSAL) ./two\n' >Makefile
    export REFUSAL=1
    run -1 --separate-stderr allocdiff ab --tests --runs 2 --format json --base 'make check' --head 'make check MORE=2'
    same "$(rows true)" 'test:one test:two'
    same "$(rows .regressed)" test:one
    test_refused 'one failed more often than in base' ab --tests --base 'make check' --head 'STATUS=3 ./one; ./two; STATUS=1 ./two; true'
    STATUS=3 test_refused 'test:one: the test failed: one exited with status 3' run --tests -- make check
    run -0 allocdiff ab --tests --base 'STATUS=3 ./one' --head ./one
    has "$output" 'test:one fails on base'
    test_refused 'head: test:one: the test failed' ab --tests --base 'STATUS=3 ./one' --head 'STATUS=3 ./one'
    measure --stacks=live -- make check
    same "$(jq -r 'select(.type == "start" and .stacks != "off") | .name' run.dump | sort -u | xargs)" 'one two'
}

@test "make check: with --tests=main each program is a test, and only those that differ run again" {
    cp "$SUITES/plain" one
    cp one two
    cp one skipped
    # shellcheck disable=SC2016 # make expands these
    printf 'check:\n\tEXTRA=$(MORE) ./one\n\t./two\n\tSTATUS=77 ./skipped || true\n' >Makefile
    run -1 --separate-stderr allocdiff ab --tests=main --keep kept --format json --base 'make check' --head 'make check MORE=2'
    same "$(rows true)" 'test:one test:one/main test:two test:two/main'
    same "$(rows .regressed)" test:one/main
    same "$(tests_of kept/again2.head.1.dump)" one/main=5
    STATUS=3 test_refused 'test:one/main: the test failed, and one exited with status 3' run --tests=main -- make check
}

@test "a test function that is inlined or stripped is a note beside those that are found, and exit 2 under --strict" {
    cat >inlined.c <<'END'
#include <stdlib.h>
void *volatile kept;
static void test_helper(void) { kept = malloc(1); }
static void test_small(void) { kept = malloc(2); }
__attribute__((noinline)) void test_kept(void) { test_helper(); }
int main(void) { test_small(); test_kept(); }
END
    compile inlined inlined.c -O2
    compile plain inlined.c -O0
    compile stripped inlined.c -O0 -s
    for case in 'inlined:the test test_small is inlined in main' 'stripped:stripped is stripped, so any tests'; do
        local command="./plain && ./${case%%:*}"
        local sides=(ab --tests='test_*' --allow-same-build --base "$command" --head "$command")
        run -0 allocdiff "${sides[@]}"
        has "$output" "${case#*:}"
        test_refused "${case#*:}" "${sides[@]}" --strict
        run -0 allocdiff "${sides[@]}" --strict --exclude 'test:*/test_small' --exclude 'test:stripped/*'
    done
}
