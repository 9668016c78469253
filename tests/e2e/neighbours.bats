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

@test "neighbours: one that only base uses is there, and so is one that nothing names" {
    beside old unnamed tree
    touch ../old/name.h ../unnamed/name.h ../.hidden
    printf '#include "%s/name.h"\n' unnamed ../old >>bench.c
    commit && git branch -f main
    sed -i '$d' bench.c
    add_allocation
    gate 1 --build 'test ! -e ../.hid* && make CPPFLAGS=-I..'
}

@test "neighbours: one that is large, or was configured where it is, is not copied" {
    beside large configured
    truncate -s 300M ../large/data
    mkdir ../configured/build && touch ../configured/build/CMakeCache.txt
    add_allocation
    gate 1 --build 'test -L ../large && test -L ../configured && make'
}

@test "neighbours: what was built from the user's work tree does not stand in for a side's build" {
    add_allocation
    echo bench >>.git/info/exclude && make -s
    ln -s "$PWD" ../current
    run -1 allocdiff git main "${QUICK[@]}" --build make -- ../current/bench
    mkdir -p ../app/build && touch ../app/build/CMakeCache.txt && cp bench ../app/build
    truncate -s 300M ../app/data
    printf 'build/bench:\n\tmkdir build && cc -fno-builtin "../my project/bench.c" -o $@\n' >../app/Makefile
    run -1 allocdiff git main "${QUICK[@]}" --build 'make -C ../app' -- ../app/build/bench
    cmp bench ../app/build/bench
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

@test "neighbours: a folder that cannot be written to stays with its side" {
    beside frozen && chmod a-w ../frozen
    add_allocation
    local as_user=()
    ((EUID)) || as_user=(setpriv --bounding-set -dac_override)
    "${as_user[@]}" true || skip "root cannot drop its capabilities here"
    run -1 "${as_user[@]}" allocdiff git main "${QUICK[@]}" \
        --build 'test -e ../frozen/name && make && mkdir ../out && mv bench ../out && chmod a-w ../out' -- ../out/bench
    same "$(ls -A "$TMPDIR")" ''
    chmod u+w ../frozen
}
