#!/usr/bin/env bats
# --tests with GoogleTest: the windows, the runners, the rules of a comparison, and bad input.
# shellcheck disable=SC2154 # bats sets $output and $stderr
load helpers
load ../fixtures/suites/helpers

# shellcheck disable=SC2153 # the helpers set SUITES
SUITE=$SUITES/suite
BAD="$SUITE --gtest_also_run_disabled_tests --gtest_filter=Bad.DISABLED_"

setup_file() {
    compile "$SUITES/work.o" "$SOURCES/work.c" -c
    compile "$SUITES/suite.o" "$SOURCES/googletest.cpp" -O0 -c
    g++ -pthread -o "$SUITE" "$SUITES"/{suite,work}.o -lgtest
    compile "$SUITES/more.o" "$SOURCES/more.cpp" -O0 -c
    mkdir "$SUITES/longer"
    g++ -pthread -o "$SUITES/longer/suite" "$SUITES"/{more,suite,work}.o -lgtest
    allocdiff run --tests -o "$SUITES/whole.dump" -- "$SUITE" >/dev/null
}

# ctest_file LINES...: tests for ctest in the current folder, without a configure step.
ctest_file() {
    printf '%s\n' "$@" >CTestTestfile.cmake
}

@test "each test has a window with its fixture, and without the framework" {
    same "$(tests_of "$SUITES/whole.dump" | grep -v -e Death -e Thread)" 'suite/Fixture.Body=31
suite/Plain.Changes=3
suite/Plain.FirstLazy=7
suite/Plain.Nothing=0
suite/Plain.SecondLazy=0
suite/Some/Sized.Works/0=5
suite/Some/Sized.Works/1=6
suite/Typed/long (8) [a].Works=8
suite/Typed/std::byte.Works=1'
    same "$(figure "$SUITES/whole.dump" test:suite/Plain.Nothing '[.ops, .bytes, .frees]')" '[1,0,0]'
    within "$(figure "$SUITES/whole.dump" test:suite/Plain.Thread .allocs)" 1000 1005
}

@test "the suite runs once, and its own report is whole" {
    RUN_LOG=$PWD/log measure -- "$SUITE" --gtest_output=xml:report.xml
    same "$(xargs <log)" 'Nothing Changes SetUpTestSuite'
    agree "$(grep -c 'status="run"' report.xml)" "$("$SUITE" | grep -c RUN)"
}

@test "the executable's window has shared set-up and static initialisers, and is judged" {
    # The C++ runtime allocates one block as it starts.
    same "$(figure "$SUITES/whole.dump" test:suite '[.ops, .allocs]')" '[1,1011]'
    for variable in SHARED EARLY; do
        run -1 --separate-stderr allocdiff ab --tests --runs 1 --format json --base "$SUITE" --head "$variable=1 $SUITE"
        same "$(rows .regressed)" test:suite
        same "$(jq -c '[.causes[] | .allocsDelta]' <<<"$output")" '[1]'
    done
}

@test "a longer list of tests moves neither the executable's window nor, once it is settled, another test" {
    measure -- "$SUITES/longer/suite"
    agree "$(figure run.dump test:suite '[.allocs, .bytes, .netBytes]')" "$(figure "$SUITES/whole.dump" test:suite '[.allocs, .bytes, .netBytes]')"
    settles "$SUITE" "$SUITES/longer/suite" suite/Plain.FirstLazy
    run -0 allocdiff ab --tests --base "$SUITES/longer/suite" --head "$SUITE"
    # Dumps cannot be settled, so the report says what may have happened.
    run -1 allocdiff run.dump "$SUITES/whole.dump"
    has "$output" 'test:suite/Plain.FirstLazy did not follow the same tests'
}

@test "a new suite's own set-up passes, but hides no other rise" {
    run -0 allocdiff ab --tests --runs 1 --base "$SUITE" --head "COSTLY=1 $SUITES/longer/suite"
    has "$output" 'the set-up of new tests'
    run -1 allocdiff ab --tests --runs 1 --base "$SUITE" --head "COSTLY=1 SHARED=1 $SUITES/longer/suite"
}

@test "a test that cannot pass alone is judged where it ran" {
    run -1 allocdiff ab --tests --runs 2 --base "${BAD}Prepares:*NeedsAnother" --head "EXTRA=1 ${BAD}Prepares:*Nothing:*NeedsAnother"
    has "$output" 'Bad.DISABLED_NeedsAnother does not pass in a process of its own'
}

@test "a leak fails, but not a block that is no longer there to be freed" {
    command="${BAD}Keeps:*Frees"
    run -1 --separate-stderr allocdiff ab --tests --runs 1 --format json --base "$command" --head "LEAKS=1 $command"
    same "$(rows .regressed)" test:suite/Bad.DISABLED_Frees
    run -0 allocdiff ab --tests --runs 1 --base "$command" --head "KEEPS_NOTHING=1 $command"
}

@test "a first run that does more than the later ones hides no rise" {
    mkdir base head
    run -1 allocdiff ab --tests --runs 3 --base "cd base && ${BAD}MakesFolder" --head "cd head && EXTRA=10 ${BAD}MakesFolder"
    has "$output" '1 -> 11'
}

@test "the list of destructors, whose growth depends on the other tests, is not counted" {
    # shellcheck disable=SC2086 # a command with its arguments
    measure -- ${BAD}RegistersDestructors
    same "$(allocs_of suite/Bad.DISABLED_RegistersDestructors)" 0
}

# bats test_tags=slow
@test "a test with a mock allocates the same on any line" {
    g++ -pthread -o mocks "$SOURCES/mocks.cpp" -lgmock_main -lgmock -lgtest
    measure -- ./mocks
    agree "$(figure run.dump test:mocks/Mock.Above .bytes)" "$(figure run.dump test:mocks/Mock.Below .bytes)"
}

@test "a death test's child is counted up to its death, without the framework's start-up" {
    same "$(figure "$SUITES/whole.dump" test:suite/AbortDeathTest.RunsItself .ops)" 1
    same "$(allocdiff show --format json "$SUITES/whole.dump" | jq -c '[.windows[] | select(.name | endswith("/children")) | [.name, .allocs, .netBytes]]')" \
        '[["test:suite/AbortDeathTest.Forks/children",12,0],["test:suite/AbortDeathTest.RunsItself/children",4,0]]'
}

@test "a shared library, another name, a longer path and other arguments change no test's figure" {
    long=$PWD/$(printf 'folder%.0s' {1..20})
    mkdir "$long"
    g++ -shared -pthread -o libgtest.so -Wl,--whole-archive -l:libgtest.a -Wl,--no-whole-archive
    g++ -s -pthread -o "$long/renamed" "$SUITES"/{suite,work}.o -L. -lgtest -Wl,-rpath,"$PWD"
    measure -- "$long/renamed" --gtest_filter="-$long" --gtest_color=yes
    run -0 --separate-stderr allocdiff --format json --filter '*/*' "$SUITES/whole.dump" run.dump
    same "$(jq .summary.matched <<<"$output")" 14
    same "$(jq -c '[.benchmarks[] | select(.current) | .axes | .allocs.delta, .bytes.delta] | unique' <<<"$output")" '[0]'
    # Without symbols, the framework's templates pass for the project's code, but more tests still do not fail.
    g++ -s -pthread -o longer "$SUITES"/{more,suite,work}.o -L. -lgtest -Wl,-rpath,"$PWD"
    run -0 allocdiff ab --tests --runs 1 --base "$long/renamed" --head ./longer
}

@test "filters hold, shards merge into the whole, and a missing shard is refused" {
    GTEST_FILTER='*Lazy-*Second*' measure -- "$SUITE"
    same "$(tests_of run.dump)" suite/Plain.FirstLazy=7
    mkdir shards
    export GTEST_TOTAL_SHARDS=3 GTEST_FILTER='-*Lazy:*Death*'
    for index in 0 1 2; do
        GTEST_SHARD_INDEX=$index allocdiff run --tests -o "shards/$index.dump" -- "$SUITE"
    done
    agree "$(tests_of shards)" "$(tests_of "$SUITES/whole.dump" | grep -v -e Lazy -e Death)"
    run -0 allocdiff --allow-same-build shards/1.dump shards/1.dump
    mkdir part
    cp shards/[02].dump part/
    test_refused "shard 1 of suite's 3 is missing" shards part
    allocdiff check --update budget.json shards
    test_refused "shard 1 of suite's 3 is missing" check budget.json part
}

@test "a run that was stopped is refused" {
    # shellcheck disable=SC2016 # the inner shell expands it
    test_refused 'so some tests may not have run' run --tests -- sh -c "$SUITE"' --gtest_filter=*Nothing; kill $$'
    test_refused 'so some tests may not have run' "$SUITES/whole.dump" countalloc.dump
}

@test "ctest: discovered tests, a fixture and -j give the same figures as the executable alone" {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(example NONE)
enable_testing()
include(GoogleTest)
add_executable(suite IMPORTED)
set_target_properties(suite PROPERTIES IMPORTED_LOCATION $SUITE)
gtest_discover_tests(suite DISCOVERY_MODE PRE_TEST TEST_FILTER -Typed* PROPERTIES FIXTURES_REQUIRED log ENVIRONMENT RUN_LOG=logs/run)
add_test(NAME set_up COMMAND mkdir logs)
set_tests_properties(set_up PROPERTIES FIXTURES_SETUP log)
END
    cmake -B b >/dev/null
    measure -- ctest --test-dir b -j3
    agree "$(tests_of run.dump | grep -v Death)" "$(tests_of "$SUITES/whole.dump" | grep -v -e Typed -e Death | sed s/Lazy=0/Lazy=7/)"
    same "$(sort b/logs/run | xargs)" 'Changes Nothing SetUpTestSuite'
}

@test "ctest: a new start of the executable, with its own set-up, does not raise the executable's window" {
    mkdir base head
    (cd base && ctest_file "add_test(nothing $SUITE --gtest_filter=*Nothing)")
    (cd head && ctest_file "add_test(nothing $SUITE --gtest_filter=*Nothing)" "add_test(body $SUITE --gtest_filter=*Body)")
    run -0 allocdiff ab --tests --strict --base 'ctest --test-dir base' --head 'ctest --test-dir head'
    run -1 allocdiff ab --tests --runs 1 --base 'ctest --test-dir base' --head 'EARLY=1 ctest --test-dir head'
}

@test "meson test: its settings hold, and a test that should fail is left out" {
    cat >meson.build <<END
project('example')
suite = find_program('$SUITE')
test('plain', suite, args: ['--gtest_filter=Plain.*es:*Nothing'], env: ['EXTRA=2'], protocol: 'gtest')
test('fails', suite, args: ['--gtest_also_run_disabled_tests', '--gtest_filter=*Fails'], should_fail: true)
END
    meson setup b >/dev/null
    measure -- meson test -C b
    same "$(tests_of run.dump | xargs)" 'suite/Plain.Changes=5 suite/Plain.Nothing=0'
}

@test "a failure that ctest expects is left out, but not one that a script ignores" {
    ctest_file "add_test(good $SUITE --gtest_filter=*Nothing)" "add_test(bad ${BAD}Fails)" \
        'set_tests_properties(bad PROPERTIES WILL_FAIL TRUE)'
    measure -- ctest
    same "$(tests_of run.dump)" suite/Plain.Nothing=0
    test_refused 'Bad.DISABLED_Fails: the test failed' run --tests -- sh -c "${BAD}Fails; true"
}

@test "ab runs each side once, and again only the processes whose tests differ" {
    command="$SUITE --gtest_filter=*Nothing && $SUITE --gtest_filter=*Changes"
    RUN_LOG=$PWD/log run -1 --separate-stderr allocdiff ab --tests --format json --base "$command" --head "export EXTRA=2; $command"
    same "$(rows .regressed)" test:suite/Plain.Changes
    same "$(grep -c Nothing log)" 2
    # Six runs of each side, and one with stacks.
    same "$(grep -c Changes log)" 14
    same "$(jq -c '[.time.reliable, .benchmarks[0].axes.allocs.delta]' <<<"$output")" '[false,2]'
    has "$(jq -c '.benchmarks[0]' <<<"$output")" work_that_changes
}

@test "--stacks and --within work on tests that are repeated" {
    command="$SUITE --gtest_filter=Plain.*"
    run -1 allocdiff ab --tests --stacks --runs 2 --within work_that_changes --base "$command" --head "EXTRA=2 $command"
    has "$output" '+2 allocs'
}

@test "a test that varies is unstable, and one that fails in a repeat is not retried" {
    RUN_LOG=$PWD/varies run -0 --separate-stderr allocdiff ab --tests --format json --base "${BAD}Varies" --head "${BAD}Varies"
    same "$(jq .summary.unstable <<<"$output")" 1
    test_refused 'FailsLater: the test failed' ab --tests --base "${BAD}FailsLater" --head "RUN_LOG=later EXTRA=1 ${BAD}FailsLater"
    same "$(wc -l <later)" 3
}

@test "a test whose fixture is another test is repeated with the others" {
    ctest_file "add_test(set_up ${BAD}MakesFile)" "add_test(uses ${BAD}NeedsFile)" \
        'set_tests_properties(set_up PROPERTIES FIXTURES_SETUP file)' 'set_tests_properties(uses PROPERTIES FIXTURES_REQUIRED file)'
    run -1 allocdiff ab --tests --runs 2 --base ctest --head 'EXTRA=1 ctest'
    has "$output" 'every test was repeated'
}

@test "a rise in a test that does less without the others is not taken for variation" {
    command="${BAD}MakesFile && ${BAD}UsesFileIfThere"
    run -1 allocdiff ab --tests --runs 3 --base "$command" --head "export EXTRA=50; $command"
    has "$output" 'every test was repeated'
    has "$output" '+50 allocs'
}

@test "a test that cleans up after another is run before that one's failure counts" {
    command="${BAD}Creates:*Removes"
    mkdir base head
    run -1 allocdiff ab --tests --runs 3 --base "cd base && $command" --head "cd head && EXTRA=50 $command"
    has "$output" '+50 allocs'
}

@test "new and removed tests pass, but an executable that is gone needs --accept" {
    cp "$SUITE" other
    base="$SUITE --gtest_filter=*Nothing:*Changes"
    run -0 --separate-stderr allocdiff ab --tests --format json --base "$base" --head "$SUITE --gtest_filter=*Nothing:*Lazy:*RunsItself"
    same "$(jq -c '.summary | [.added[0], .removed]' <<<"$output")" '["test:suite/AbortDeathTest.RunsItself",["test:suite/Plain.Changes"]]'
    test_refused "no test of other ran, though the base has some" ab --tests --base "$base; ./other --gtest_filter=*Body" --head "$base"
    has "$stderr" "--accept 'test:other/*'"
    run -0 allocdiff ab --tests --accept 'test:other/*' --base "$base; ./other --gtest_filter=*Body" --head "$base"
}

@test "a budget holds tests to their figures, and takes their names literally" {
    allocdiff check --update budget.json "$SUITES/whole.dump"
    run -0 allocdiff check budget.json "$SUITES/whole.dump"
    EXTRA=1 measure -- "$SUITE"
    run -1 --separate-stderr allocdiff check --format json budget.json run.dump
    same "$(rows .regressed)" 'test:suite/AbortDeathTest.Forks/children test:suite/Plain.Changes'
    same "$(jq -c '.benchmarks[] | select(.fullName | contains("(8)")) | [.parameters, .categories]' <<<"$output")" '["",[]]'
}

@test "a test that fails or crashes is named, with the cause" {
    test_refused 'head: test:suite/Bad.DISABLED_Fails: the test failed' ab --tests --base "${BAD}Prepares" --head "${BAD}Fails:Plain.*:Some*:Typed*"
    has "$stderr" 'the reason of the failure'
    read -ra bad <<<"$BAD"
    test_refused 'Bad.DISABLED_Crashes: the test crashed' run --tests -- "${bad[@]::2}" --gtest_filter='*Crashes:*Fails:*Changes'
    has "$stderr" 'also at fault: test:suite/Bad.DISABLED_Fails'
    same "$(figure countalloc.dump test:suite/Plain.Changes .allocs)" 3
    test_refused 'the test crashed' check --update budget.json countalloc.dump
}

@test "a test that fails on base is a note, or exit 2 under --strict, and the rest are judged" {
    command="${BAD}MayFail:*Changes"
    for head in '' FAIL=1; do
        run -1 --separate-stderr allocdiff ab --tests --runs 2 --format json --base "FAIL=1 $command" --head "$head EXTRA=1 $command"
        same "$(rows .regressed)" test:suite/Plain.Changes
        has "$output" 'Bad.DISABLED_MayFail fails on base'
    done
    test_refused 'MayFail: the test failed' ab --tests --strict --base "FAIL=1 $command" --head "$command"
    test_refused 'MayFail ended its process before' ab --tests --base "FAIL=1 $command:*Keeps" --head "CRASH=1 $command:*Keeps"
    test_refused 'head: the command exited with status 3' ab --tests --base "$command" --head "$command; exit 3"
}

@test "a test that hangs is named, whether allocdiff or the runner stops it" {
    read -ra bad <<<"${BAD}Hangs"
    test_refused 'test:suite/Bad.DISABLED_Hangs had not finished' run --tests --timeout 3 -- "${bad[@]}"
    ctest_file "add_test(hangs ${BAD}Hangs)"
    test_refused 'test:suite/Bad.DISABLED_Hangs: the test never finished' run --tests -- ctest --timeout 3
}

@test "a stripped executable is refused, even beside one that is measured" {
    strip -o stripped "$SUITE"
    test_refused 'stripped has GoogleTest tests, but is stripped' run --tests -- \
        sh -c "$SUITE --gtest_filter=*Nothing && ./stripped --gtest_filter=*Nothing"
    test_refused 'stripped has GoogleTest tests, but is stripped' ab --tests --filter '*Nothing' --allow-same-build \
        --base "$SUITE --gtest_filter=*Nothing" \
        --head "$SUITE --gtest_filter=*Nothing && ./stripped --gtest_filter=*Nothing"
}

@test "a function of the framework that cannot be hooked is left alone" {
    [[ $(uname -m) == x86_64 ]] || skip "only on x86-64 can a hook cut an instruction in two"
    compile obstacles.o "$FIXTURES/functions/obstacles.c" -c -Dmain=obstacles
    objcopy --redefine-sym detour=_ZN7testing8internal15LogWithLocation obstacles.o
    echo 'int obstacles(void); __attribute__((constructor)) static void start(void) { obstacles(); }' >start.c
    compile start.o start.c -c
    g++ -pthread -o suite "$SUITES"/{suite,work}.o obstacles.o start.o -lgtest
    measure -- ./suite
    agree "$(tests_of run.dump)" "$(tests_of "$SUITES/whole.dump")"
}

@test "a command that runs no test is refused, but a main that sets its own filter is not" {
    test_refused 'suite ran no test' run --tests -- "$SUITE" --gtest_filter='Missing*'
    test_refused 'no test was found' run --tests -- true
    OWN_FILTER=1 measure -- "$SUITE"
    agree "$(tests_of run.dump)" "$(tests_of "$SUITES/whole.dump" | grep Plain)"
}

@test "tests of one name in two folders are told apart, and are paired when only one side has both" {
    mkdir one two
    cp "$SUITE" one/
    cp "$SUITE" two/
    measure -- sh -c 'one/suite --gtest_filter=*Changes:*Nothing && EXTRA=1 two/suite --gtest_filter=*Changes'
    same "$(tests_of run.dump | xargs)" 'suite/Plain.Changes@one=3 suite/Plain.Changes@two=4 suite/Plain.Nothing=0'
    run -1 --separate-stderr allocdiff ab --tests --runs 2 --format json --base 'one/suite --gtest_filter=*Changes' \
        --head 'EXTRA=1 one/suite --gtest_filter=*Changes && two/suite --gtest_filter=*Changes'
    same "$(rows .regressed)" test:suite/Plain.Changes@one
}

@test "a terminal shows how many tests are done" {
    run -2 env TERM=xterm script -qec "allocdiff ab --tests --timeout 3 --base '${BAD}Hangs:*Nothing' --head true" /dev/null
    has "$output" 'allocdiff: base: 1 of 2 tests'
}
