#!/usr/bin/env bats
# bats file_tags=reporter
# The fuzz targets, without libFuzzer: on their seeds, and on the inputs that are kept because they once failed.
load helpers

setup_file() {
    BUILD=$BUILD "$ROOT/tests/fuzz/seed" "$BATS_FILE_TMPDIR"
}

# replay TARGET
replay() {
    shopt -s nullglob
    local inputs=("$BATS_FILE_TMPDIR/$1"/* "$ROOT/tests/fuzz/corpus/$1"/*)
    ((${#inputs[@]} > 1))
    run -0 "$BUILD/tests/fuzz/$1" "${inputs[@]}"
    same "${#lines[@]}" "${#inputs[@]}"
}

@test "the budget reader survives its corpus" {
    replay budget
}

@test "the diff and name readers survive their corpus" {
    replay diff
}

@test "the dump reader and every later stage survive their corpus" {
    replay dump
}

@test "the shim's symbol reader survives its corpus" {
    replay elf
}

@test "the command line parser survives its corpus" {
    replay flags
}

@test "the reader of .dwp files survives its corpus" {
    replay package
}

@test "the outliner of source files survives its corpus" {
    replay source
}

@test "sites that add up past 64 bits are refused" {
    refused "add up to more than 2^63" "$ROOT"/tests/fuzz/corpus/dump/sites-past-64-bits{,}
}
