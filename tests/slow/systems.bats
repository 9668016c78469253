#!/usr/bin/env bats
# The whole project, built and run as on other systems: with an old glibc, beside other unwinders, and on aarch64.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # builds expand their own variables; each test is a subshell
# bats file_tags=slow
load ../e2e/helpers
load ../fixtures/project/repository
load toolchains

@test "with glibc 2.28 and gcc 8, it builds, counts and gives stacks" {
    from_conda el8 sysroot_linux-64=2.28 gcc_impl_linux-64=8.5 gxx_impl_linux-64=8.5 elfutils jansson libunwind
    local prefix=$TOOLCHAINS/el8
    local libc=$prefix/x86_64-conda-linux-gnu/sysroot/lib64 cc=$prefix/bin/x86_64-conda-linux-gnu-gcc
    # Every program is linked to the old loader and the old libc, so that it really runs on them.
    local link="-Wl,--dynamic-linker=$libc/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath=$libc:$prefix/lib"
    # This toolchain's own libiberty is too old.
    mkdir include lib
    cp -r /usr/include/{libiberty,Zydis,Zycore} include
    cp "$(gcc -print-file-name=libiberty.a)" lib
    cp "$prefix/lib/libunwind-x86_64.so.8" lib
    # gcc 8 wrongly warns of missing fields in some designated initializers.
    build_here CC="$cc" WERROR="-Werror -Wno-missing-field-initializers" \
        CPPFLAGS="-isystem $PWD/include -isystem $prefix/include" LDFLAGS="-L$PWD/lib -L$prefix/lib $link"
    export PATH=$PWD/build:$PATH LD_LIBRARY_PATH=$PWD/lib

    new_repository project
    sed -i 's/^int main.*/#include <gnu\/libc-version.h>\n&/; s/return 0/return strcmp(gnu_get_libc_version(), "2.28")/' bench.c
    commit
    git branch -f main
    add_allocation
    run -1 allocdiff git main --runs 2 --build "$cc -g -fno-builtin -o bench bench.c -ldl $link" -- ./bench
    names_the_line "$output"

    "$cc" -fno-builtin -Dchurn=_ZN4shop5churn17h0123456701234567E -o rust bench.c -ldl "$link"
    allocdiff run --function shop::churn -o rust.dump -- ./rust
    same "$(figure rust.dump fn:shop::churn .allocs)" 60

    # This loader does not list the namespaces that dlmopen makes.
    "$cc" -D_GNU_SOURCE -DDLMOPEN -I"$ROOT/shim" -o host "$FIXTURES/allocators/plugin_host.c" -ldl "$link"
    "$cc" -fno-builtin -shared -fPIC -I"$ROOT/shim" -o libplugin.so "$FIXTURES/allocators/plugin.c" "$link"
    allocdiff run -o plugin.dump -- ./host plain
    same "$(figure plugin.dump plugin .allocs)" 10
    for how in dlmopen dlsym; do
        run -2 allocdiff run -- ./host $how
        has "$output" 'loaded a library with dlmopen'
    done

    # It also keeps its lists of threads in libpthread.
    "$cc" -D_GNU_SOURCE -O1 -g -fno-builtin -pthread -o threads "$FIXTURES/waste/threads.c" "$link"
    allocdiff run --stacks=waste -o threads.dump -- ./threads unjoined
    same "$(allocdiff show --format json threads.dump | jq -c '[.findings[] | select(.kind == "leak").function]')" '["lose"]'
}

@test "it builds and gives stacks with LLVM's libunwind first on the include path" {
    from_debian llvm-libunwind "$(dpkg --print-architecture)" "libunwind-$(clang -dumpversion | cut -d. -f1)-dev"
    headers=$(find "$TOOLCHAINS/llvm-libunwind" -name libunwind.h -printf '%h\n' -quit)
    [[ -e $headers/unwind.h ]]
    build_here CFLAGS=-O0 CPPFLAGS="-I$headers"
    new_repository project
    add_allocation
    run -1 ../build/allocdiff git main --runs 2 --build make -- ./bench
    names_the_line "$output"
}

@test "with other versions of libunwind at run time, stacks are right, or there is no verdict" {
    compile bench "$FIXTURES/project/bench.c" -O0
    allocdiff run --stacks -o usual.dump -- ./bench
    for version in 1.5 1.6 1.7 1.8; do
        from_conda "libunwind-$version" "libunwind=$version"
        mkdir "$version"
        cp "$TOOLCHAINS/libunwind-$version/lib/libunwind-$HOSTTYPE.so.8" "$version"
        LD_LIBRARY_PATH=$PWD/$version allocdiff run --stacks -o "$version.dump" -- ./bench || true
        run --separate-stderr allocdiff show --format folded --within main "$version.dump"
        echo "# $version: status $status" >&3
        if ((status == 0)); then
            agree "$output" "$(allocdiff show --format folded --within main usual.dump)"
        else
            same "$status" 2
            has "$stderr" libunwind
        fi
    done
}

@test "on aarch64 with signed return addresses, allocdiff records, compares and names the line" {
    command -v aarch64-linux-gnu-gcc >/dev/null || skip "aarch64-linux-gnu-gcc is not installed"
    command -v qemu-aarch64 >/dev/null || skip "qemu-aarch64 is not installed"
    grep -qx ID=debian /etc/os-release || skip "only Debian serves arm64 packages from its usual mirrors"
    from_debian arm64 arm64 libjansson{4,-dev} libdw{1,-dev} libelf{1,-dev} libiberty-dev libunwind{8,-dev} zlib1g liblzma5 libbz2-1.0
    local prefix=$TOOLCHAINS/arm64 cc='aarch64-linux-gnu-gcc -mbranch-protection=standard'
    local libraries=$prefix/usr/lib/aarch64-linux-gnu:$prefix/lib/aarch64-linux-gnu
    build_here CC="$cc" CPPFLAGS="-isystem $prefix/usr/include" UNPACKED="$prefix" \
        LDFLAGS="-L${libraries%:*} -Wl,--disable-new-dtags,-rpath=$libraries"
    local emulator=(qemu-aarch64 -cpu 'max,pauth-impdef=on' -L /usr/aarch64-linux-gnu) tool=$PWD/build/allocdiff

    export LD_LIBRARY_PATH=$libraries
    new_repository project
    add_allocation
    # qemu cannot load the aarch64 shim itself, and passes LD_PRELOAD on to the program that it runs.
    run -1 "${emulator[@]}" "$tool" git main --runs 2 --build "make CC='$cc' && aarch64-linux-gnu-objdump -d bench | grep -q paciasp" \
        -- "${emulator[@]}" ./bench
    names_the_line "$output"
}

@test "the git commands work with git 2.34, which Ubuntu 22.04 has, and with the latest" {
    from_conda git-2.34 git=2.34
    from_conda git-latest git
    for name in git-2.34 git-latest; do
        mkdir "$name"
        ln -s "$TOOLCHAINS/$name/bin/git" "$name"
        PATH=$PWD/$name:$PATH "$BATS_ROOT/bin/bats" "$ROOT"/tests/e2e/{git,repositories,action}.bats
    done
}

@test "sccache hits across the two trees, and from one run to the next, for C and for Rust" {
    from_conda sccache sccache
    command -v cargo >/dev/null || skip "cargo is not installed"
    export PATH=$TOOLCHAINS/sccache/bin:$PATH TMPDIR=$PWD SCCACHE_DIR=$PWD/cache SCCACHE_SERVER_UDS=$PWD/socket \
        SCCACHE_IDLE_TIMEOUT=60 RUSTC_WRAPPER=sccache CARGO_INCREMENTAL=0
    new_repository project
    echo 'int unchanged;' >other.c
    cargo new -q --lib --vcs none library
    commit
    git branch -f main
    add_allocation
    local build='for name in bench other; do sccache cc -g -fno-builtin -c $name.c; done && cc -o bench *.o'
    for expected in '{"C/C++":1,"Rust":1}' '{"C/C++":5,"Rust":3}'; do
        run -1 allocdiff git main --runs 2 --build "$build && cd library && cargo build" -- ./bench 3>&-
        names_the_line "$output"
        same "$(sccache --show-stats --stats-format json | jq -cS .stats.cache_hits.counts)" "$expected"
    done
    sccache --stop-server
}
