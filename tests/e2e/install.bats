#!/usr/bin/env bats
# Installing, packaging and `make setup`. Nothing here writes outside its own folders, or runs the real apt.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a subshell, in which bats sets $output and $stderr
load helpers

setup_file() {
    export TREE=$BATS_FILE_TMPDIR/tree
    make_built install PREFIX="$TREE"
    g++ -c -o "$BATS_FILE_TMPDIR/suite.o" "$FIXTURES/suites/one_test.cpp"
}

# make_built ARGUMENTS...: make in the checkout, with what is already built.
make_built() {
    make -s -C "$ROOT" -o all BUILD="$BUILD" LDCONFIG= "$@"
}

# main_job PREFIX: an installed tree, and nothing else, catches one more byte in a window, a function and a test.
main_job() {
    local tool=$1/bin/allocdiff
    gcc -D_GNU_SOURCE -g -pthread -I"$1/include" -o app "$FIXTURES/script.c"
    "$tool" run --stacks -o base.dump -- ./app begin w alloc 1 8 end w 1
    "$tool" run --stacks -o head.dump -- ./app begin w alloc 1 9 end w 1
    run -1 "$tool" base.dump head.dump
    has "$output" "allocate  "
    has "$output" "script.c:"
    COUNTALLOC_OUT=bare.dump LD_LIBRARY_PATH=$1/lib LD_PRELOAD=libcountalloc.so ./app begin w alloc 1 8 end w 1
    run -1 "$tool" bare.dump head.dump
    run -1 "$tool" ab --runs 1 --function main --base './app alloc 1 8' --head './app alloc 1 9'
    has "$output" "fn:main"
    g++ -o suite "$BATS_FILE_TMPDIR/suite.o" -lgtest_main -lgtest -pthread
    run -1 "$tool" ab --tests --base 'SIZE=8 ./suite' --head 'SIZE=9 ./suite'
    has "$output" "test:suite/Block.Size"
}

# install_from SOURCES: builds and installs them, deletes them, and moves the tree to "moved here".
install_from() {
    make -s -C "$1" BUILD=build CFLAGS=-O0 PREFIX="$PWD/first" LDCONFIG= install
    rm -rf "$1"
    mv first "moved here"
}

# bats test_tags=slow
@test "the tarball packs itself again without git, builds, and works installed, moved and alone" {
    make_built dist BUILD="$PWD"
    tar -xf countalloc-*.tar.gz
    sources=$(echo countalloc-*/)
    [[ ! -e $sources.git && ! -e ${sources}build ]]
    # It may be unpacked inside another project's repository.
    git init -q .
    make -s -C "$sources" BUILD=build dist
    cmp countalloc-*.tar.gz "$sources"build/countalloc-*.tar.gz
    install_from "$sources"
    main_job "$PWD/moved here"
}

# bats test_tags=slow
@test "a clone builds, and works installed, moved and alone" {
    [[ -e $ROOT/.git ]] || skip "these sources are not a git repository"
    git clone -q "$ROOT" clone
    install_from clone
    main_job "$PWD/moved here"
}

@test "the Debian package names what it needs, and works" {
    command -v dpkg-shlibdeps >/dev/null || skip "dpkg-dev is not installed"
    cp "$BUILD/allocdiff" "$SHIM" .
    make_built deb BUILD="$PWD"
    rm allocdiff libcountalloc.so
    for library in libc6 libjansson4 libdw1 libunwind8; do
        has "$(dpkg-deb --field countalloc_*.deb Depends)" "$library"
    done
    [[ $(uname -m) != x86_64 ]] ||
        dpkg-deb --field countalloc_*.deb Depends | grep 'libzydis[0-9.]* (>= [0-9.]*)'
    same "allocdiff $(dpkg-deb --field countalloc_*.deb Version)" "$(allocdiff --version)"
    same "$(dpkg-deb --contents countalloc_*.deb | awk '{ print $2 }' | sort -u)" root/root
    dpkg-deb --raw-extract countalloc_*.deb root
    has "$(cat root/DEBIAN/triggers)" ldconfig
    (cd root && md5sum --quiet --check DEBIAN/md5sums)
    main_job "$PWD/root/usr"
}

@test "make prints one line for all the files of a program, each command with V=1, and nothing with -s" {
    local make=(make -B --no-print-directory -C "$ROOT" BUILD="$PWD" CFLAGS= "$PWD"/shim/base/{fault,table}.o)
    same "$("${make[@]}")" "Building libcountalloc.so"
    has "$("${make[@]}" V=1)" "-c -o $PWD/shim/base/table.o shim/base/table.c"
    prints_nothing "${make[@]}" -s
}

# make_without HEADER ARGUMENTS...: makes one object of the shim on a machine where that header is unusable.
make_without() {
    mkdir -p "include/$(dirname "$1")"
    echo '#error missing' >"include/$1"
    make -s -C "$ROOT" BUILD="$PWD" CPPFLAGS="-I$PWD/include" "$PWD/shim/shared/spelling.o" "${@:2}"
}

@test "a missing dependency stops the build and names its package, and only the demangler can be turned off" {
    local needed=("libunwind-$HOSTTYPE.h:libunwind-dev" libiberty/demangle.h:libiberty-dev)
    [[ $HOSTTYPE != x86_64 ]] || needed=(Zydis/Zydis.h:libzydis-dev "${needed[@]}")
    for pair in "${needed[@]}"; do
        rm -rf include
        run -2 make_without "${pair%:*}"
        same "$(grep -o 'the package is .*' <<<"$output")" "the package is ${pair#*:}."
        [[ ! -e shim ]]
    done
    make_without libiberty/demangle.h DEMANGLER=no
}

@test "the shim builds with libunwind's unwind.h, which lacks a type that the compiler's has" {
    mkdir include
    printf '#include_next <unwind.h>\n#pragma GCC poison _Unwind_Exception_Class\n' >include/unwind.h
    make -s -C "$ROOT" BUILD="$PWD" CFLAGS=-O0 CPPFLAGS="-I$PWD/include" "$PWD"/shim/{hooks/forward,patch/calls}.o
}

@test "install stays in DESTDIR, readable by all, and uninstall removes only its own files" {
    umask 077
    where=(DESTDIR="$PWD/it's staged" PREFIX=/opt/count)
    make_built install "${where[@]}"
    prints_nothing find . -type f ! -path "./it's staged/opt/count/*"
    prints_nothing find . -mindepth 1 ! -perm -o=r
    diff -r "$TREE" "it's staged/opt/count"
    touch "it's staged/opt/count/lib/other.so"
    make_built uninstall "${where[@]}"
    same "$(find . -type f -o -name '*countalloc*')" "./it's staged/opt/count/lib/other.so"
}

@test "install runs ldconfig only as root, and only without DESTDIR" {
    mkdir bin
    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho $MOCK_UID\n' >bin/id
    chmod +x bin/id
    PATH=$PWD/bin:$PATH
    flags=(PREFIX="$PWD/tree" LDCONFIG="touch $PWD/refreshed")
    MOCK_UID=1000 make_built install "${flags[@]}"
    MOCK_UID=0 make_built install "${flags[@]}" DESTDIR="$PWD/stage"
    [[ ! -e refreshed ]]
    MOCK_UID=0 make_built install "${flags[@]}"
    [[ -e refreshed ]]
}

@test "the manual is installed, with a link for each function of the header" {
    for page in "$ROOT"/man/*.[1357]; do
        cmp "$page" "$TREE/share/man/man${page##*.}/${page##*/}"
    done
    for name in countalloc_{begin,begin_process,end,pause,resume,read,probe,active,flush} COUNTALLOC_SCOPE; do
        same "$(cat "$TREE/share/man/man3/$name.3")" ".so man3/countalloc.3"
    done
    [[ -e $TREE/share/man/man3/countalloc.3 ]]
}

@test "pkg-config gives the version, and the library to preload wherever the tree is" {
    command -v pkg-config >/dev/null || skip "pkg-config is not installed"
    cp -r "$TREE" elsewhere
    export PKG_CONFIG_PATH=$PWD/elsewhere/lib/pkgconfig
    same "allocdiff $(pkg-config --modversion countalloc)" "$(allocdiff --version)"
    [[ $(pkg-config --variable=preload countalloc) -ef elsewhere/lib/libcountalloc.so ]]
    lacks "$(pkg-config --libs countalloc)" -lcountalloc
}

# offers WORD...: what bash offers for the last word.
offers() {
    # shellcheck disable=SC2016
    bash -c '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); declare -F _allocdiff >/dev/null || exit
        _allocdiff "$1"; echo "${COMPREPLY[*]}"' \
        "$TREE/share/bash-completion/completions/allocdiff" allocdiff "$@"
}

@test "completion offers each command's own flags and values" {
    touch shard.dump
    same "$(offers sh)" "show shard.dump"
    same "$(offers run --re)" --repeat
    prints_nothing offers show --re
    same "$(offers run --stacks --ou)" --output
    same "$(offers base.dump --al)" "--alloc-threshold --allow-same-build"
    same "$(offers show --format '')" "text json sarif html folded benchmark"
    same "$(offers --format = j)" "json junit"
    same "$(offers check --gate allocs,pe)" allocs,peak
    same "$(offers git --gate w)" waste
    prints_nothing offers check --gate w
    same "$(offers git --stacks =)" "live waste"
    same "$(offers run --stacks = w)" waste
    same "$(offers git --format sa)" sarif
    same "$(offers git --test)" "--test-files --tests"
    prints_nothing offers run -o --re
    prints_nothing offers run -- ./app --re
}

# mock_apt: a machine whose state is in the files that tests/fixtures/apt/mock describes.
mock_apt() {
    mkdir bin
    for tool in apt-cache apt-get dpkg-deb dpkg-query id sudo; do
        ln -s "$FIXTURES/apt/mock" "bin/$tool"
    done
    export MOCK=$PWD UNPACKED=$PWD/unpacked
    PATH=$PWD/bin:$PATH
    touch missing broken lacked renamed snaps conflicts lists calls
    echo 0 >uid
}

INSTALL='apt-get install -y -q --no-install-recommends --no-remove'

@test "setup leaves apt and sudo alone when nothing is missing" {
    mock_apt
    echo 1000 >uid
    run -0 "$ROOT/.packaging/setup" build test lint bench
    has "$output" "nothing to install"
    prints_nothing cat calls
}

@test "setup installs only what its groups lack, once each, and says so" {
    mock_apt
    printf '%s\n' libdw-dev mandoc heaptrack >>missing
    run -0 "$ROOT/.packaging/setup" build test lint
    has "$output" "setup: apt-get install libdw-dev mandoc"
    lacks "$output" "Setting up"
    same "$(cat calls)" "apt-get update -qq"$'\n'"$INSTALL libdw-dev mandoc"
}

@test "setup uses sudo when it is not root" {
    mock_apt
    echo libdw-dev >>missing
    echo 1000 >uid
    "$ROOT/.packaging/setup" build
    same "$(cat calls)" "sudo"$'\n'"apt-get update -qq"$'\n'"sudo"$'\n'"$INSTALL libdw-dev"
}

@test "setup goes on without a package that is lacking or a snap, and does not ask for it again" {
    mock_apt
    rm lists
    printf '%s\n' chromium chromium-driver jq >>missing
    echo chromium >lacked
    echo chromium-driver >snaps
    run -0 "$ROOT/.packaging/setup" test
    has "$output" "leaving out chromium: this release has no such package"
    has "$output" "leaving out chromium-driver: this release has it only as a snap"
    "$ROOT/.packaging/setup" test
    same "$(cat calls)" "apt-get update -qq"$'\n'"$INSTALL jq"
}

@test "setup leaves out a package that would remove one of the user's, and installs the rest" {
    mock_apt
    printf '%s\n' cmake jq >missing
    echo 'cmake cmake-mozilla' >conflicts
    run -0 "$ROOT/.packaging/setup" build test
    has "$output" "leaving out cmake: it would remove cmake-mozilla"
    same "$(tail -1 calls)" "$INSTALL jq"
}

@test "beside LLVM's libunwind, setup installs the library and unpacks its headers, once" {
    mock_apt
    printf '%s\n' libunwind8 libunwind-dev >missing
    printf 'libunwind-dev %s\n' libc++-dev libunwind-14-dev >conflicts
    run -0 "$ROOT/.packaging/setup" build
    has "$output" "leaving out libunwind-dev: it would remove libc++-dev libunwind-14-dev"
    "$ROOT/.packaging/setup" build
    same "$(tail -1 calls)" "$INSTALL libunwind8"
    same "$(<downloads)" "$(dpkg --print-architecture) libunwind-dev"
}

@test "where the release lacks a dependency, setup says how to build it, and accepts one that was built" {
    mock_apt
    echo libiberty-dev | tee lacked >>missing
    mkdir -p include/libiberty
    echo '#error missing' >include/libiberty/hashtab.h
    CPPFLAGS=-Iinclude run -1 "$ROOT/.packaging/setup" build
    has "$output" "leaving out libiberty-dev: this release has no such package"
    has "$output" "./configure --enable-install-libiberty"
    "$ROOT/.packaging/setup" build
}

@test "setup finds a library that the release has renamed with t64" {
    mock_apt
    echo libtcmalloc-minimal4 | tee renamed >missing
    "$ROOT/.packaging/setup" test
    same "$(tail -1 calls)" "$INSTALL libtcmalloc-minimal4t64"
}

@test "setup fails if it cannot have what the build needs, or is given no group that it knows" {
    mock_apt
    echo libdw-dev | tee broken >>missing
    run -1 "$ROOT/.packaging/setup" build
    has "$output" $'E: libdw-dev is broken\nsetup: apt-get could not install'
    run -2 "$ROOT/.packaging/setup" biuld
    has "$output" "biuld: no such group"
}

@test "setup lists the packages where there is no apt" {
    run -0 env PATH=/nonexistent "$BASH" "$ROOT/.packaging/setup" build
    has "$output" "not Debian or Ubuntu"
    has "$output" libjansson-dev
}

@test "make setup picks its groups from the other goals" {
    for goals in "demo:build demo" "test:build test" ":build" "lint bench:build lint bench"; do
        # --old-file keeps the other goals' recipes out of the listing.
        read -ra others <<<"${goals%:*}"
        same "$(make -s -n -C "$ROOT" BUILD="$BUILD" "${others[@]/#/--old-file=}" setup "${others[@]}" | xargs)" \
            ".packaging/setup ${goals#*:}"
    done
}

@test "under make -j, nothing is compiled before setup has succeeded" {
    mock_apt
    echo libdw-dev | tee broken >>missing
    run -2 make -k -j4 -C "$ROOT" BUILD="$PWD/build" CC="echo compiled" all units "$PWD/build/tests/workloads/churn" setup
    has "$output" "could not install"
    lacks "$output" compiled
}

@test "with REQUIRE_PACKAGES=1, a test that skips for a missing package fails, and one for the processor does not" {
    mkdir -p tests/unit
    cp "$ROOT/tests/run" tests
    touch tests/unit/nothing.c
    ln -s /bin/true tests/unit/nothing
    printf '@test "%s" { %s; }\n' passes true package 'skip "jq is not installed"' processor 'skip "it needs x86-64"' >some.bats
    PATH=$BATS_ROOT/bin:$PATH BUILD=$PWD REQUIRE_PACKAGES=0 run -0 tests/run some.bats
    has "$output" "1 passed, 0 failed, 2 skipped"
    PATH=$BATS_ROOT/bin:$PATH BUILD=$PWD REQUIRE_PACKAGES=1 run -1 tests/run some.bats
    has "$output" "not ok 2 package"
    has "$output" "1 passed, 1 failed, 1 skipped"
}
