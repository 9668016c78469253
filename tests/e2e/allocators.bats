#!/usr/bin/env bats
# Allocators that the program reaches without the dynamic linker, pools, and mapped memory.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a subshell, in which bats sets $output and $stderr
load helpers

SOURCES=$FIXTURES/allocators
JEMALLOC=(-l:libjemalloc_pic.a -lm)
TCMALLOC=(-l:libtcmalloc_minimal.a -lstdc++ -lm)
ALL='[.allocs, .bytes, .frees, .reallocs, .failed, .netBytes, .peakBytes, .mappedBytes]'

setup_file() {
    export STANDARD=$BATS_FILE_TMPDIR/standard.o POOL=$BATS_FILE_TMPDIR/pool MAPPINGS=$BATS_FILE_TMPDIR/mappings
    compile "$STANDARD" "$SOURCES/standard.cpp" -c
    compile "$POOL" "$SOURCES/pool.c"
    compile "$MAPPINGS" "$SOURCES/mappings.c"
}

# link_standard FOLDER FLAGS...: links FOLDER/program, and records it as FOLDER.dump, with live stacks.
link_standard() {
    mkdir "$1"
    g++ -pthread -o "$1/program" "$STANDARD" "${@:2}"
    allocdiff run --stacks=live -o "$1.dump" -- "$1/program"
}

sites() {
    figure "$1" standard '[.sites[] | [.function, .line, .allocs, .bytes, .netBytes]] | sort'
}

@test "with a static jemalloc, the totals and sites are those on glibc" {
    link_standard glibc
    link_standard jemalloc "${JEMALLOC[@]}"
    agree "$(figure jemalloc.dump standard "$ALL")" "$(figure glibc.dump standard "$ALL")"
    agree "$(sites jemalloc.dump)" "$(sites glibc.dump)"
    agree "$(figure jemalloc.dump process:program '[.allocs, .frees, .mappedBytes]')" \
        "$(figure glibc.dump process:program '[.allocs, .frees, .mappedBytes]')"
    same "$(allocdiff show --format json jemalloc.dump | jq -c '[.notes[] | select(contains("operator new"))]')" '[]'
}

@test "with a static tcmalloc, a window's totals and sites are those on glibc" {
    link_standard glibc
    link_standard tcmalloc "${TCMALLOC[@]}"
    agree "$(figure tcmalloc.dump standard "$ALL")" "$(figure glibc.dump standard "$ALL")"
    agree "$(sites tcmalloc.dump)" "$(sites glibc.dump)"
}

@test "a malloc of the program's own is counted once for each call, even with an empty free and no padding" {
    for level in -O0 -O1 -O2; do
        compile own "$FIXTURES/script.c" "$FIXTURES/own_allocator.c" $level
        record a.dump ./own begin w alloc 3 8 hold 1 100 end w 1
        same "$(figure a.dump w '[.allocs, .bytes]')" '[4,124]'
    done
    same "$(figure a.dump w '[.frees, .netBytes]')" '[3,100]'
}

# own_names FLAGS...
own_names() {
    compile program "$SOURCES/own_names.c" "$@"
    allocdiff run --stacks -o a.dump -- ./program
    same "$(figure a.dump own "$ALL")" '[4,3038,3,1,0,8,3000,0]'
    same "$(figure a.dump own '[.sites[].function] | unique')" '["use"]'
}

@test "jemalloc's own functions are counted, shared, static and under a prefix" {
    own_names -DJEMALLOC= -ljemalloc
    own_names -DJEMALLOC= "${JEMALLOC[@]}"
    local archive
    archive=$(gcc -print-file-name=libjemalloc_pic.a)
    for prefix in je_ _rjem_ mine_; do
        nm -g --defined-only "$archive" 2>/dev/null | awk -v prefix=$prefix '$2 == "T" && $3 !~ /^(je_|_Z)/ { print $3, prefix $3 }' >names
        objcopy --strip-debug --redefine-syms=names "$archive" prefixed.a
        own_names -DJEMALLOC=$prefix prefixed.a -lm
    done
}

@test "tcmalloc's and mimalloc's own functions are counted" {
    own_names -DTCMALLOC -l:libtcmalloc_minimal.so.4
    own_names -DTCMALLOC "${TCMALLOC[@]}"
    own_names -DMIMALLOC -lmimalloc
}

# newer_mimalloc CODE: builds ./shared and ./static, which run the code with a stand-in for the library.
newer_mimalloc() {
    [[ -e libnewer.so ]] || compile libnewer.so "$SOURCES/newer_mimalloc.c" -O2 -shared -fPIC -s
    echo "void *mi_theap_calloc(void *, long, long), *mi_umalloc_aligned(long, long, void *), *mi_obtain(long);
          void *mi_urealloc(void *, long, void *, void *), *mi_alloc_future(long), mi_ufree(void *, void *);
          int main(void) { $1; }" >program.c
    compile shared program.c ./libnewer.so
    compile static program.c "$SOURCES/newer_mimalloc.c" -O2
}

@test "the entry points of mimalloc 3 are counted" {
    newer_mimalloc 'mi_ufree(mi_urealloc(mi_theap_calloc(0, 3, 10), 500, 0, 0), 0); mi_umalloc_aligned(7, 64, 0)'
    for program in shared static; do
        allocdiff run -o a.dump -- ./$program
        same "$(figure a.dump process:$program '[.allocs, .bytes, .frees, .reallocs, .netBytes]')" '[3,537,2,1,7]'
    done
}

@test "an entry point that is not known is refused, by its name or when its block is freed" {
    newer_mimalloc 'mi_alloc_future(10)'
    # mold makes every symbol local that a program does not export.
    objcopy --wildcard --localize-symbol='mi_*' static localized
    for program in ./shared ./static ./localized; do
        run -2 allocdiff run -- $program
        has "$output" 'it calls mi_alloc_future'
    done
    newer_mimalloc 'mi_ufree(mi_obtain(10), 0)'
    for program in ./shared ./static; do
        run -2 allocdiff run -- $program
        has "$output" 'a block whose allocation was not counted'
    done
}

# plugin_figures PROGRAM HOW
plugin_figures() {
    allocdiff run --stacks=live -o a.dump -- "$@"
    same "$(figure a.dump plugin '[.allocs, .bytes, .frees, .reallocs, .netBytes]')" '[10,2468,8,2,8]'
    same "$(figure a.dump plugin '[.sites[].function] | unique')" '["plugin_work"]'
}

@test "a plugin is counted alike under dlopen, RTLD_DEEPBIND and dlmopen, however it is bound" {
    compile host "$SOURCES/plugin_host.c" -DDLMOPEN
    for flags in -Wl,-z,lazy -Wl,-z,now,-z,relro -fno-plt; do
        compile libplugin.so "$SOURCES/plugin.c" -shared -fPIC $flags
        for how in plain deep deep-now dlmopen; do
            plugin_figures ./host $how
        done
    done
    allocdiff run --function plugin_work -o a.dump -- ./host dlmopen
    same "$(figure a.dump fn:plugin_work '[.ops, .allocs]')" '[2,10]'
}

@test "a plugin with RTLD_DEEPBIND keeps an allocator of its own, which is counted" {
    compile host "$SOURCES/plugin_host.c"
    compile libplugin.so "$SOURCES/plugin.c" "$FIXTURES/own_allocator.c" -shared -fPIC -O2
    plugin_figures ./host deep
}

@test "a plugin's operator new serves later plugins as it does natively, even after a dlclose" {
    cat >own.cpp <<'END'
extern "C" void *malloc(unsigned long), free(void *);
void *operator new(unsigned long size) { return (char *)malloc(size + 16) + 16; }
void operator delete(void *block) noexcept { free((char *)block - 16); }
extern "C" void work() { delete[] new char[3]; }
END
    # The runtime's new[] calls the first plugin's new.
    echo 'extern "C" void work() { operator delete[](operator new[](1)); operator delete(operator new[](1), 1); }' >later.cpp
    echo 'void *dlopen(const char *, int), *dlsym(void *, const char *); int dlclose(void *), atoi(const char *);
          void *run(const char *path, int flags) { void *plugin = dlopen(path, flags); ((void (*)(void))dlsym(plugin, "work"))(); return plugin; }
          int main(int count, char **words) { dlclose(run("./own.so", atoi(words[1]))); run("./later.so", 2); }' >host.c
    compile own.so own.cpp -shared -fPIC -w
    compile later.so later.cpp -shared -fPIC -w
    compile host host.c
    for flags in 2 258; do # RTLD_NOW, and with RTLD_GLOBAL
        ./host $flags
        allocdiff run --function work -o a.dump -- ./host $flags
        same "$(figure a.dump fn:work '[.allocs, .bytes, .netBytes]')" '[3,53,0]'
    done
}

@test "a plugin that bypasses the shim in a way that cannot be counted is refused" {
    compile host "$SOURCES/plugin_host.c"
    compile libplugin.so "$SOURCES/plugin.c" -shared -fPIC
    run -2 allocdiff run -- ./host dlsym
    has "$output" 'was loaded with dlmopen'
    record a.dump LD_PRELOAD="$SHIM:libjemalloc.so.2" ./host plain
    same "$(figure a.dump plugin .allocs)" 10
    echo 'void *malloc(long), free(void *); void plugin_work(void) { free(malloc(1)); }' >bare.c
    compile libplugin.so bare.c -shared -fPIC
    record a.dump LD_PRELOAD="$SHIM:libjemalloc.so.2" ./host deep
    refused 'calls another malloc than the program does' show a.dump
    compile libplugin.so bare.c -shared -fPIC -nostartfiles
    run -2 allocdiff run -- ./host deep
    has "$output" "libplugin.so calls the C library's malloc directly"
}

@test "a bypass is refused even if the program leaves by _exit" {
    echo 'void *dlsym(void *, const char *), _exit(int);
          int main(void) { void *(*load)(long, const char *, int) = dlsym(0, "dlmopen"); _exit(!load(-1, "libm.so.6", 2)); }' >host.c
    compile host host.c
    run -2 allocdiff run -- ./host
    has "$output" 'was loaded with dlmopen'
}

@test "a library that was being loaded during a dlclose, and then failed, is not read at the exit" {
    # The resolver runs while dlopen relocates, as another thread might.
    echo 'void during_dlopen(void); static void nothing(void) {}
          static void *resolve(void) { return during_dlopen(), nothing; }
          static void indirect(void) __attribute__((ifunc("resolve"))); void (*used)(void) = indirect;' >needed.c
    echo 'extern int missing; int *used_too = &missing;' >failing.c
    echo 'void *dlopen(const char *, int), *self; int dlclose(void *), calls;
          void during_dlopen(void) { calls++, dlclose(self); }
          int main(void) { self = dlopen(0, 2); return dlopen("./libfailing.so", 2) || calls != 1; }' >host.c
    compile libneeded.so needed.c -shared -fPIC -fno-plt
    compile libfailing.so failing.c -shared -fPIC -Wl,--no-as-needed ./libneeded.so
    compile host host.c -rdynamic
    record a.dump MALLOC_PERTURB_=165 ./host
    lacks "$(<a.dump)" libfailing.so
}

@test "a C program's plugin keeps its own operator new, and what that takes from malloc is counted" {
    cat >plugin.cpp <<'END'
extern "C" void *malloc(unsigned long), free(void *);
static int calls;
void *operator new(unsigned long size) { return calls++, malloc(size + 1000); }
void operator delete(void *block) noexcept { calls++, free(block); }
extern "C" int work() { delete new int; delete[] new char[3]; return calls; }
END
    compile libplugin.so plugin.cpp -shared -fPIC -w
    echo 'void *dlopen(const char *, int), *dlsym(void *, const char *);
          int main(void) { return ((int (*)(void))dlsym(dlopen("./libplugin.so", 1), "work"))(); }' >host.c
    compile host host.c
    run ./host
    run "-$status" allocdiff run --function work -o a.dump -- ./host
    ((status >= 4))
    same "$(allocdiff show --expect-exit $status --format json --filter fn:work a.dump | jq -c '.windows[] | [.allocs, .bytes, .netBytes]')" '[2,2007,0]'
}

@test "calls of glibc's __libc_malloc and __libc_free are counted" {
    echo 'void *__libc_malloc(long), __libc_free(void *); int main(void) { __libc_free(__libc_malloc(77)); }' >program.c
    compile program program.c
    record a.dump ./program
    same "$(figure a.dump process:program '[.allocs, .bytes, .frees]')" '[1,77,1]'
}

@test "an allocator in a stripped program is refused, and is counted with its debug file" {
    compile program "$SOURCES/own_names.c" -DJEMALLOC= "${JEMALLOC[@]}"
    objcopy --only-keep-debug program program.debug
    objcopy --strip-all --add-gnu-debuglink=program.debug program
    allocdiff run -o a.dump -- ./program
    same "$(figure a.dump own .bytes)" 3038
    rm program.debug
    run -0 record a.dump ./program
    has "$output" '); see countalloc'
    refused 'before it is stripped' show a.dump
}

@test "without the decoder, a linked allocator is refused" {
    [[ $(uname -m) == x86_64 ]] || skip 'only x86-64 needs a decoder'
    compile program "$SOURCES/own_names.c" -DJEMALLOC= "${JEMALLOC[@]}"
    gcc -shared -x c /dev/null -o "$(readelf -d "$(gcc -print-file-name=libZydis.so)" | grep -o 'libZydis[.a-z0-9]*')"
    record a.dump LD_LIBRARY_PATH="$PWD" ./program
    refused 'install Zydis' show a.dump
}

# rust KIND FLAGS...
rust() {
    command -v rustc || skip 'there is no rustc'
    rustc -O --edition 2021 --cfg "$1" -o "$1" "$SOURCES/global_allocator.rs" "${@:2}"
}

@test "a Rust global allocator that ends in System, jemalloc or tcmalloc is counted" {
    rust wrapper
    rust jemalloc -C link-args="${JEMALLOC[*]} -lc"
    rust tcmalloc -C link-args="${TCMALLOC[*]} -lc -lgcc_s"
    for kind in wrapper jemalloc tcmalloc; do
        allocdiff run --function work -o a.dump -- "./$kind"
        same "$(figure a.dump fn:global_allocator::work '[.allocs, .bytes, .netBytes]')" '[1000,100000,0]'
    done
}

@test "any other Rust global allocator is refused, stripped or not" {
    rust bump
    run -2 allocdiff run -- ./bump
    has "$output" '#[global_allocator]'
    strip bump
    run -2 allocdiff run -- ./bump
    has "$output" '#[global_allocator]'
    rust mixed
    run -2 allocdiff run -- ./mixed
    has "$output" '#[global_allocator]'
}

@test "the trial of a Rust global allocator leaves no file behind" {
    rust logging
    allocdiff run -o a.dump -- ./logging
    same "$(<allocator.log)" started
}

@test "a pool's calls count and its refills do not, while net and peak follow the heap" {
    for stacks in '' --stacks --stacks=live '--stacks=live --peak'; do
        # shellcheck disable=SC2086 # no word, or several
        allocdiff run $stacks --pool arena_alloc:2 --pool arena_zeroed:1 -o a.dump -- "$POOL"
        same "$(figure a.dump request "$ALL")" '[102,10012,3,0,0,4096,12293,0]'
    done
    same "$(figure a.dump request '.sites | [map(.allocs), map(.bytes), map(.netBytes), map(.peakBytes)] | map(add)')" \
        '[102,10012,4096,12293]'
    same "$(figure a.dump request '[.sites[] | select(.allocs == 100).function]')" '["fill"]'
}

@test "one more object in a pool is a regression only once the pool is declared" {
    local sides=(--runs 2 --gate 'allocs,bytes' --allow-same-build --base "'$POOL' 100" --head "'$POOL' 101")
    run -0 allocdiff ab "${sides[@]}"
    run -1 allocdiff ab --pool arena_alloc:2 "${sides[@]}"
}

@test "a pool's function can have a window too" {
    allocdiff run --pool arena_alloc:2 --function arena_alloc -o a.dump -- "$POOL"
    same "$(figure a.dump fn:arena_alloc '[.ops, .allocs, .bytes]')" '[101,101,10007]'
}

@test "a pool that is missing, is never called or has the wrong position is refused" {
    refused '--pool arena_aloc: no function matches' run --pool arena_aloc:2 -- "$POOL"
    has "$stderr" arena_alloc
    refused 'no function that matches was called' run --pool arena_unused:1 -- "$POOL"
    run -2 allocdiff run --pool arena_alloc:1 -- "$POOL"
    has "$output" 'holds an address'
    for list in arena_alloc arena_alloc:0 arena_alloc:7; do
        record a.dump COUNTALLOC_POOLS=$list "$POOL"
        refused 'from 1 to 6' show a.dump
    done
}

@test "a pool's 32-bit size with other bits above it is refused, and a huge request that fails is a failure" {
    cat >narrow.c <<'END'
#include <stdlib.h>
static char heap[16];
__attribute__((noipa)) void *take(unsigned long size) { return (unsigned)size <= sizeof heap ? heap : NULL; }
int main(int count, char **words) { return !take(1) || (take(strtoul(words[1], NULL, 0)), 0); }
END
    compile narrow narrow.c
    for size in 0x300000010 0x1117000000010; do
        run -2 allocdiff run --pool take:1 -- ./narrow $size
        has "$output" 'narrower than size_t'
    done
    allocdiff run --pool take:1 -o a.dump -- ./narrow -1
    same "$(figure a.dump process:narrow '[.allocs, .bytes, .failed]')" '[1,1,1]'
}

@test "mapped is the program's own anonymous memory, on every allocator" {
    compile jemalloc "$SOURCES/mappings.c" "${JEMALLOC[@]}"
    compile tcmalloc "$SOURCES/mappings.c" "${TCMALLOC[@]}"
    compile shared "$SOURCES/mappings.c" -ljemalloc
    compile mimalloc "$SOURCES/mappings.c" -lmimalloc
    for program in "$MAPPINGS" ./jemalloc ./tcmalloc ./shared ./mimalloc; do
        allocdiff run --stacks -o a.dump -- "$program" 2
        same "$(allocdiff show --format json a.dump | jq -c '[.windows[] | [(.name | sub(":.*"; "")), .mappedBytes]]')" \
            '[["mmap",131072],["mremap",327680],["not counted",0],["sbrk",1040],["syscall",196608],["process",656400]]'
    done
}

@test "a rise in mapped is worth a look, and fails under --gate and over a budget" {
    allocdiff run -o base.dump -- "$MAPPINGS" 1
    allocdiff run -o head.dump -- "$MAPPINGS" 8
    run -0 allocdiff base.dump head.dump
    has "$output" 'mapped'
    has "${output,,}" 'worth a look'
    run -1 allocdiff --gate mapped base.dump head.dump
    allocdiff check --update --gate mapped budget.json base.dump
    same "$(jq .windows.mmap.mapped budget.json)" 65536
    run -1 allocdiff check budget.json head.dump
}
