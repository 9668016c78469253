#!/usr/bin/env bats
# The demo, and each of tests/examples with its real framework, against an installed tree that has been moved.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a subshell, in which bats sets $output and $stderr
load helpers
load ../fixtures/project/repository

setup_file() {
    export EXAMPLES=$ROOT/tests/examples CMAKE_PREFIX_PATH="$BATS_FILE_TMPDIR/moved here"
    make -s -C "$ROOT" -o all BUILD="$BUILD" PREFIX="$BATS_FILE_TMPDIR/tree" LDCONFIG= install
    mv "$BATS_FILE_TMPDIR/tree" "$CMAKE_PREFIX_PATH"
    export PKG_CONFIG_PATH=$CMAKE_PREFIX_PATH/lib/pkgconfig
}

needs() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# against PACKAGE COMPILER ARGUMENTS...: builds as the examples' comments say. xargs undoes pkg-config's quoting.
against() {
    needs pkg-config
    pkg-config --exists "$1" || skip "$1 is not installed"
    pkg-config --cflags --libs countalloc "$1" | xargs "${@:2}" -Wall -Wextra -Werror
}

@test "make demo catches the rise, names its line, and prints what the README shows" {
    mkdir build
    ln -s "$BUILD/allocdiff" "$SHIM" build
    run -0 make -s -C "$ROOT" -o all BUILD="$PWD/build" demo
    has "$output" "$(sed -n '/^\$ allocdiff git HEAD/,/^```/p' "$ROOT/README.md" | sed '/^```/,$d')"
    has "$output" "total_due  orders.cpp:$(line_of 'auto item' build/demo/orders.cpp)"
    has "$output" "Borrow the original"
    has "$output" "Allocdiff-Accept: total_due +102 allocs +2440 B"
}

@test "the demo fails unless allocdiff exits with 1" {
    mkdir build
    for verdict in 0 2; do
        # shellcheck disable=SC2016
        printf '#!/bin/sh\n[ "$1" = run ] || exit %s\n' $verdict >build/allocdiff
        chmod +x build/allocdiff
        run -1 "$ROOT/tests/demo/run" build
        has "$output" "but exited with $verdict"
    done
}

@test "cmocka: zero allocations passes, can fail, and is skipped without the shim" {
    against cmocka gcc -std=c11 -o steady "$EXAMPLES/cmocka/no_allocations.c"
    against cmocka gcc -std=c11 -o regressed -DREGRESS "$EXAMPLES/cmocka/no_allocations.c"
    run -0 allocdiff run -- ./steady
    has "$output" "[       OK ] logging_reuses_its_buffer"
    run -1 allocdiff run -- ./regressed
    has "$output" "[  FAILED  ] logging_reuses_its_buffer"
    run -0 ./regressed
    has "$output" "[  SKIPPED ] logging_reuses_its_buffer"
    has "$output" "[  PASSED  ] 0 test"
}

@test "GoogleTest: zero allocations passes, can fail, and is skipped without the shim" {
    against gtest_main g++ -o tests "$EXAMPLES/googletest/no_allocations.cpp"
    run -0 allocdiff run -- ./tests
    has "$output" "[  PASSED  ] 1 test"
    run -1 allocdiff run --env REGRESS=1 -- ./tests
    has "$output" "samples/refill made 32 allocations in 32 calls"
    run -0 ./tests
    has "$output" "[  SKIPPED ] 1 test"
    has "$output" "[  PASSED  ] 0 tests"
}

@test "Google Benchmark reports countalloc's figures, and none without the shim" {
    against benchmark g++ -o bench "$EXAMPLES/benchmark/memory_manager.cpp"
    allocdiff run --peak -o b.dump -- ./bench --benchmark_format=json >with.json
    # The framework's own few allocations cancel out: 2 more blocks of 100 bytes, in each of 16 iterations.
    same "$(jq -c '.benchmarks | [.[1].allocs_per_iter - .[0].allocs_per_iter,
        .[1].total_allocated_bytes - .[0].total_allocated_bytes, .[0].max_bytes_used >= 100]' with.json)" \
        '[2,3200,true]'
    same "$(figure b.dump 'fill(blocks: 3)' '[.allocs / .ops, .bytes / .ops]')" '[3,300]'
    run -0 --separate-stderr ./bench --benchmark_format=json
    has "$stderr" "allocations are not reported"
    lacks "$output" allocs_per_iter
}

@test "CMake: ctest holds a target to its budget, which rises only when that is accepted" {
    needs cmake
    cp -r "$EXAMPLES/cmake" "my project"
    cd "my project"
    cmake -B build
    rm budget.json
    run -8 ctest --test-dir build --output-on-failure
    has "$output" "there is no budget yet"
    cmake --build build --target countalloc-update
    cmp budget.json "$EXAMPLES/cmake/budget.json"
    ctest --test-dir build --no-tests=error

    sed -i 's/free(copy);/& free(strdup(text));/' words.c
    run ! cmake --build build --target countalloc-update
    has "$output" "words/count"
    cmp budget.json "$EXAMPLES/cmake/budget.json"
    run -8 ctest --test-dir build --output-on-failure
    has "$output" "words/count"
    has "$output" "words.c:"

    COUNTALLOC_ACCEPT='words/*' cmake --build build --target countalloc-update
    same "$(jq -c '.windows["words/count"]' budget.json)" '{"allocs":2,"bytes":40,"net":0}'
    ctest --test-dir build --no-tests=error
}

# configure: a project with no compiler to detect, in which `script` is a target. Its tests come from stdin.
configure() {
    needs cmake
    cat - >tests.cmake
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(forms NONE)
find_package(countalloc ${WANTED_VERSION-} REQUIRED)
enable_testing()
include(tests.cmake)
add_executable(script IMPORTED)
set_target_properties(script PROPERTIES IMPORTED_LOCATION "$SCRIPT")
END
    cmake -B build
}

@test "CMake: countalloc_add_test takes a target or a command, and passes every word on intact" {
    configure <<'END'
countalloc_add_test(first/name TARGET script BUDGET b/1.json ARGS begin "a;b c" alloc 1 8 end "a;b c" 1)
countalloc_add_test(NAME second COMMAND script begin w hold 2 8 end w 1 exit 3 BUDGET b/2.json
                    CHECK_OPTIONS --gate peak --expect-exit 3 NO_STACKS)
countalloc_add_test(NAME third COMMAND sh -c [[echo "$# $A $B" >said]] sh "" x BUDGET b/3.json
                    ENVIRONMENT A=1 RUN_OPTIONS --env B=2 WORKING_DIRECTORY ..)
END
    COUNTALLOC_UPDATE=1 ctest --test-dir build --output-on-failure
    same "$(jq -c .windows b/1.json b/2.json)" '{"a;b c":{"allocs":1,"bytes":8,"net":0}}'$'\n''{"w":{"peak":16}}'
    same "$(cat said)" "2 1 2"
}

@test "CMake: a program that fails or is missing cannot pass on its budget" {
    echo '{"version": 1, "windows": {"w": {"allocs": 9}}}' >b.json
    configure <<'END'
countalloc_add_test(sound TARGET script BUDGET b.json ARGS begin w end w 1)
countalloc_add_test(failing TARGET script BUDGET b.json ARGS begin w end w 1 exit 3)
countalloc_add_test(missing COMMAND ./missing BUDGET b.json)
END
    ctest --test-dir build -R sound --no-tests=error
    cp build/sound.dump build/missing.dump
    run -8 ctest --test-dir build -E sound
    has "$output" "2 tests failed out of 2"
}

@test "CMake: countalloc_add_git_test runs allocdiff git with its test files, and ctest in its trees does not run it again" {
    new_repository project
    echo build >.gitignore
    configure <<'END'
add_test(NAME bench COMMAND "${CMAKE_SOURCE_DIR}/bench")
set(gate BASE main BUILD "make && cmake -B build" COMMAND ctest --test-dir build TESTS parse OPTIONS --runs 1 --filter test:*)
countalloc_add_git_test(guessed ${gate})
countalloc_add_git_test(named ${gate} TEST_FILES Makefile)
END
    commit
    git branch -f main
    add_allocation
    run -8 ctest --test-dir build -L countalloc-git --output-on-failure
    has "$output" "bench.c:$MARKED_LINE"
    # By its name, bench.c is taken for a test file, whose rise passes.
    has "$(grep 'Test.*: guessed' <<<"$output")" Passed
    has "$(grep 'Test.*: named' <<<"$output")" Failed
}

@test "CMake: a wrong call, or a version that is too new, stops the configuration" {
    needs cmake
    run ! configure <<<'countalloc_add_test(NAME t TARGET script)'
    has "$output" "give a NAME and a BUDGET"
    run ! configure <<<'countalloc_add_test(t BUDGET b)'
    has "$output" "give a TARGET or a COMMAND to run"
    run ! configure <<<'countalloc_add_test(t TARGET script COMMAND sh BUDGET b)'
    has "$output" "not both"
    run ! configure <<<'countalloc_add_test(t TARGET script BUGDET b)'
    has "$output" "unknown arguments: BUGDET"
    WANTED_VERSION=99 run ! configure </dev/null
    has "$output" 'requested version "99"'
}

# rust_blames FLAGS...
rust_blames() {
    rustc --version || skip "rustc is not installed"
    rustc --edition 2021 -g "$@" -o base "$EXAMPLES/rust/main.rs"
    rustc --edition 2021 -g "$@" -o head --cfg regress "$EXAMPLES/rust/main.rs"
    same "$(./base)" "not measured: libcountalloc.so is not preloaded"
    same "$(allocdiff run --stacks -o base.dump -- ./base)" "100 allocations of 12800 bytes; 0 in 32 matches"
    same "$(allocdiff run --stacks -o head.dump -- ./head)" "500 allocations of 13800 bytes; 32 in 32 matches"
    run -1 --separate-stderr allocdiff --format json --filter keywords/count base.dump head.dump
    same "$(jq -c '.benchmarks[].sites | map([.function, .line, .allocsDelta])' <<<"$output")" \
        "[[\"main::is_keyword\",$(grep -n to_owned "$EXAMPLES/rust/main.rs" | cut -d: -f1),400]]"
}

@test "Rust: scope guards count exactly, and a debug build's rise is blamed on its function" {
    rust_blames
}

@test "Rust: the function is blamed even when -O has inlined it" {
    rust_blames -O
}
