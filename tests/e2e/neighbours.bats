#!/usr/bin/env bats
# bats file_tags=reporter
# allocdiff git gives each side its own copy of what the project uses beside and above its repository.
# shellcheck disable=SC2016,SC2154 # builds expand their own variables; bats sets $stderr
load helpers
load ../fixtures/project/repository
load ../fixtures/project/gate

# beside NAME...: makes folders beside the repository, each with a file that has its name.
beside() {
    for name; do
        mkdir "../$name" && echo "$name" >"../$name/name"
    done
}

@test "neighbours: a build writes to its own side's copy, however it spells the path" {
    beside plain 'with space' computed linked indirect
    ln -s ../linked link
    ln -s plain ../alias
    echo 'cd ../indirect' >../plain/next
    cat >build.sh <<'END'
for folder in ../plain ../alias "../with space" "$(dirname "$PWD")/computed" link "$(cd ../plain && . ./next && pwd)"; do
    test "$(wc -l <"$folder/name")" = 1 && echo built >>"$folder/name" && touch "$folder/new" || exit
done
END
    commit && git branch -f main
    add_allocation
    before=$(cd .. && grep -r '' plain 'with space' computed linked indirect)
    gate 1 --build 'sh build.sh && make'
    same "$(cd .. && grep -r '' plain 'with space' computed linked indirect)" "$before"
    same "$(ls -A "$TMPDIR")" ''
}

@test "neighbours: one that only base uses is there, and one that nothing names is not" {
    beside old unrelated
    echo '#include "../old/name.h"' >>bench.c
    touch ../old/name.h
    commit && git branch -f main
    sed -i '$d' bench.c
    add_allocation
    gate 1 --build 'test ! -e ../unrel* && make'
}

@test "neighbours: each side runs what it built beside its tree" {
    add_allocation
    run -1 allocdiff git main "${QUICK[@]}" --build 'mkdir ../out && make && mv bench ../out' -- ../out/bench
    [[ ! -e ../out ]]
}

@test "neighbours: a crate inherits from a workspace above its repository" {
    mkdir -p ../all/crates/{own,other}/src
    cd ../all
    printf '%s\n' '[workspace]' 'members = ["crates/own", "crates/other"]' 'resolver = "2"' \
        '[workspace.package]' 'version = "1.2.3"' >Cargo.toml
    for crate in own other; do
        printf '%s\n' '[package]' "name = \"$crate\"" 'version.workspace = true' >crates/$crate/Cargo.toml
        printf '%s\n' 'fn main() {' '}' >crates/$crate/src/main.rs
    done
    cd crates/own
    git init -q -b main . && commit
    sed -i '1a std::hint::black_box(env!("CARGO_PKG_VERSION").to_string());' src/main.rs
    run -1 --separate-stderr env -u CARGO_TARGET_DIR allocdiff git main "${QUICK[@]}" --build 'cargo build --offline' \
        -- ../../target/debug/own
    has "$output" '+5 B'
    same "$(ls ../..)" $'Cargo.toml\ncrates'
}
