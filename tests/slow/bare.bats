#!/usr/bin/env bats
# The README's commands, each as the only command on a bare Debian that has nothing but make.
# shellcheck disable=SC2016,SC2154 # the commands are expanded inside the system; bats sets $output
# bats file_tags=slow
load ../e2e/helpers
load toolchains

# new_system RELEASE: makes a minimal Debian in ./system, with the sources in /src and no build.
new_system() {
    [[ $EUID == 0 ]] || skip "only root can enter another system"
    command -v debootstrap >/dev/null || skip "debootstrap is not installed"
    local base=$TOOLCHAINS/debian-$1
    [[ -x $base/usr/bin/make ]] || debootstrap --variant=minbase --include=make "$1" "$base" >debootstrap.log
    cp -a "$base" system
    # No server starts when it is installed, and dpkg does not wait for the disk.
    printf '#!/bin/sh\nexit 101\n' >system/usr/sbin/policy-rc.d
    chmod +x system/usr/sbin/policy-rc.d
    echo force-unsafe-io >system/etc/dpkg/dpkg.cfg.d/unsafe-io
    mkdir system/src
    git -C "$ROOT" ls-files -z | tar -C "$ROOT" --null --files-from=- --create | tar -C system/src --extract
}

# inside COMMAND: runs a shell command in /src, with a fresh login's variables and its limit on descriptors.
# The mounts end with the command.
inside() {
    unshare --mount --propagation private sh -ec '
        mount --bind system system
        for folder in dev proc sys; do mount --rbind /$folder system/$folder; done
        ulimit -Sn 1024
        exec env -i HOME=/root PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin chroot system bash -ec "cd /src; $0"' "$1" 3>&-
}

demo_matches_readme() {
    new_system "$1"
    run -0 inside 'make setup demo'
    has "$output" "$(sed -n '/^\$ allocdiff git HEAD/,/^```/p' "$ROOT/README.md" | sed '/^```/,$d')"
    (($(sed '/^A library has/,$d' <<<"$output" | wc -l) < 10))
}

installed_copy_works() {
    new_system "$1"
    inside 'make setup all install'
    rm -r system/src/*
    cat >system/src/shop.cpp <<'C'
#include <cstdlib>
namespace shop { void parse(int size) { free(malloc(size)); } }
int main(int count, char **) { shop::parse(count); }
C
    run -1 inside 'g++ -g shop.cpp && allocdiff ab --runs 1 --function shop::parse --base ./a.out --head "./a.out more"'
    has "$output" fn:shop::parse
    has "$output" shop.cpp:2
}

tests_pass() {
    run -0 inside 'make setup test'
    echo "# ${lines[-1]}" >&3
}

@test "Debian 12: make setup demo prints a few lines, and then what the README shows" { demo_matches_readme bookworm; }
@test "Debian 13: make setup demo prints a few lines, and then what the README shows" { demo_matches_readme trixie; }
@test "Debian 12: make setup all install gives a copy that hooks C++ and names lines" { installed_copy_works bookworm; }
@test "Debian 13: make setup all install gives a copy that hooks C++ and names lines" { installed_copy_works trixie; }

@test "Debian 12: make setup test passes" {
    new_system bookworm
    tests_pass
}

@test "Debian 13: make setup test passes" {
    new_system trixie
    tests_pass
}

@test "Debian 13: make setup test passes with conda-forge's newest test frameworks, mold and clang" {
    from_conda newest gtest gmock catch2 doctest cargo-nextest mold clang clangxx
    new_system trixie
    local prefix=$TOOLCHAINS/newest
    mkdir -p "system$prefix"
    cp -al "$prefix/." "system$prefix" || cp -a "$prefix/." "system$prefix"
    # What is in /usr/local comes before Debian's own.
    ln -s "$prefix"/include/{gtest,gmock,catch2,doctest} system/usr/local/include
    ln -s "$prefix"/lib/lib{gtest,gmock,Catch2}* system/usr/local/lib
    ln -s "$prefix"/bin/{clang,clang++,mold} system/usr/local/bin
    mkdir system/src/build
    ln -s "$prefix" system/src/build/frameworks
    ln -s mold system/usr/local/bin/ld
    inside 'ldconfig && make setup && cc tests/workloads/live.c -Ishim -o /tmp/linked && grep -q mold /tmp/linked'
    tests_pass
}

@test "Debian 12: beside LLVM's libunwind, the action builds allocdiff, removes nothing, and names a line" {
    new_system bookworm
    inside 'apt-get install -y -qq --no-install-recommends libc++-dev git libgtest-dev >/dev/null'
    run -0 inside 'export RUNNER_TEMP=/tmp; tool=.github/actions/allocdiff/tool; $tool build; tests/demo/run "$($tool folder)"'
    has "$output" "unpacking libunwind-dev"
    has "$output" orders.cpp:
    inside 'dpkg --status libc++-dev libunwind-14-dev'
}
