#!/usr/bin/env bats
# The life of a process, other allocators, and the ways to measure nothing.

load helpers

setup_file() {
    compile "$BATS_FILE_TMPDIR/life" "$FIXTURES/life.c"
    compile "$BATS_FILE_TMPDIR/small_blocks" "$FIXTURES/small_blocks.cpp"
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/{life,small_blocks} .
}

# lives STATUS MARKERS CASE: the case ends so, every process in it is measured, and it has so many markers.
lives() {
    run "-$1" record run.dump COUNTALLOC_STACKS=1 ./life "${@:3}"
    same "$(allocdiff show --format json run.dump | jq -c '[.windows[].problem // empty]')" '[]'
    same "$(markers run.dump 7771)" "$2"
}

@test "children of vfork, posix_spawn, system and popen join the run" { lives 0 21 launch; }
@test "a child of a fork that runs no handlers starts from zero" { lives 0 7 raw-fork; }
@test "every round of a thread's key destructors is counted" { lives 0 200 keys; }
@test "a process whose main thread leaves first is counted to its end" { lives 0 5 main-leaves; }
@test "quick_exit's handlers are counted" { lives 3 5 quick-exit; }

@test "a one-shot handler that raises its signal again still ends in a dump" {
    lives 143 5 one-shot
    has "${lines[0]}" '1 '
}

@test "errno, dlerror and a pending cancellation stay as the program left them" {
    lives 0 5 state
    same "$output" '1 1 1'
}

@test "a descriptor that the program has taken over is never written to" {
    lives 0 5 steal
    same "$(wc -c <own)" 0
}

@test "both halves of daemon() are measured" {
    record run.dump COUNTALLOC_STACKS=1 ./life daemon
    await allocdiff show run.dump
    same "$(markers run.dump 7771)" 7
}

@test "a daemon that closes everything, drops privileges and execs is still measured" {
    [[ $EUID == 0 ]] || skip 'only root can drop privileges'
    local public
    public=$(mktemp -d /tmp/countalloc.XXXXXX)
    cp life "$SHIM" "$public"
    chmod -R a+rX "$public"
    run env COUNTALLOC_STACKS=1 COUNTALLOC_OUT=run.dump LD_PRELOAD="$public/libcountalloc.so" "$public/life" nobody
    rm -r "$public"
    same "$status $(markers run.dump 7771)" '0 7'
}

@test "a child that is forked while another thread is in dlclose still lists its libraries" {
    echo '#include <pthread.h>
          #include <sys/wait.h>
          #include <unistd.h>
          static void *split(void *arg) { if (fork() == 0) _exit(0); wait(NULL); return arg; }
          __attribute__((destructor)) static void unload(void)
          { pthread_t thread; pthread_create(&thread, NULL, split, NULL); pthread_join(thread, NULL); }' >plugin.c
    compile libplugin.so plugin.c -shared -fPIC
    echo '#include <dlfcn.h>
          int main(void) { return dlclose(dlopen("./libplugin.so", RTLD_NOW)); }' | gcc -x c - -o host
    record run.dump ./host
    same "$(jq -s '(.[] | select(.forkedFrom).image) as $child |
        any(.[]; .image == $child and .type == "module" and (.path | endswith("/host")))' run.dump)" true
}

@test "a forked child inherits no window, and ending an inherited one is ignored" {
    record run.dump "$SCRIPT" begin w alloc 1 8 pause fork alloc 5 8 resume end w 1 begin own alloc 2 8 end own 1 join resume end w 1
    same "$(figure run.dump w .allocs) $(figure run.dump own .allocs)" '1 2'
    same "$(figure run.dump process:script '[.ops, [.processes[].allocs]]')" '[1,[1,7]]'
}

@test "SIGINT, SIGTERM and SIGHUP are normal ends, and the program still dies of them" {
    for number in 1 2 15; do
        run "-$((128 + number))" record base.dump env --default-signal "$SCRIPT" alloc 1 8 kill "$number"
        run "-$((128 + number))" record "$number.dump" env --default-signal "$SCRIPT" alloc 2 8 kill "$number"
        run -1 allocdiff base.dump "$number.dump" --filter process:script
    done
}

@test "a head that was stopped half way is not reported as an improvement" {
    record base.dump "$SCRIPT" alloc 100 8
    run -143 record head.dump "$SCRIPT" alloc 1 8 kill 15 alloc 999 8
    refused 'the sides did not do the same work' base.dump head.dump
    run -0 allocdiff base.dump head.dump --expect-exit 143
}

@test "with live stacks, a forked child can free what its parent allocated" {
    record run.dump COUNTALLOC_STACKS=live "$SCRIPT" hold 3 10 fork begin w release hold 1 7 end w 1 join
    same "$(figure run.dump w '[.netBytes, [.sites[].netBytes]]')" '[-23,[7]]'
}

@test "a crashed run is refused, but windows that were flushed before a kill are judged" {
    record base.dump "$SCRIPT" begin w alloc 1 8 end w 1
    run -139 record crash.dump "$SCRIPT" begin w alloc 1 8 end w 1 kill 11
    refused 'crashed' base.dump crash.dump
    run -137 record killed.dump "$SCRIPT" begin w alloc 2 8 end w 1 flush begin w alloc 9 8 end w 1 kill 9
    run -1 allocdiff base.dump killed.dump
    has "$output" '1 -> 2'
    refused 'never wrote its figures' base.dump killed.dump --filter 'process:*'
    refused 'refused by --strict' base.dump killed.dump --strict
}

@test "a window is refused if a killed child lost its part of it" {
    record base.dump "$SCRIPT" begin w end w 1
    record head.dump "$SCRIPT" begin w end w 1 fork begin w alloc 9 9 end w 1 kill 9 join
    refused 'w: lost' base.dump head.dump
}

@test "a child that escapes the shim is an unmeasured window" {
    compile static "$FIXTURES/script.c" -static 2>/dev/null
    record base.dump "$SCRIPT"
    local number=0
    for command in './life blind spawn' './life blind system' 'env -i ./life mark' './static' './static exec ./life mark'; do
        record "$((++number)).dump" sh -c "$command; true"
        refused 'ran without the shim' base.dump "$number.dump"
    done
    refused 'it is static' run -- ./static
}

@test "a launcher that keeps the shim but drops COUNTALLOC_RUN does not lose the run" {
    record run.dump "$SCRIPT" begin a end a 1 exec env -i LD_PRELOAD="$SHIM" COUNTALLOC_OUT=run.dump "$SCRIPT" begin b end b 1
    same "$(allocdiff show --format json run.dump | jq -c '[.windows[] | select(.ops) | .name]')" '["a","b","process:env","process:script"]'
}

@test "run refuses a static launcher, whose children would replace each other's dump" {
    compile static "$FIXTURES/script.c" -static 2>/dev/null
    refused 'static is static' run -o run.dump -- ./static fork exec "$SCRIPT" join
    [[ ! -e run.dump ]]
}

@test "a descendant with a COUNTALLOC_OUT of its own starts a run of its own" {
    record outer.dump sh -c "COUNTALLOC_OUT=inner.dump '$SCRIPT' alloc 3 8; true"
    same "$(figure inner.dump process:script .allocs)" 3
}

@test "one dump holds a whole parallel make, with no record torn or lost" {
    # shellcheck disable=SC2016 # for make
    printf 'check: $(shell seq 120)\n$(shell seq 120):\n\t@cd / && %s begin w alloc $@ 8 end w 1 begin %s end %s 1\n' \
        "$SCRIPT" "$(printf 'n%.0s' $(seq 4000))"{,} >Makefile
    record run.dump COUNTALLOC_STACKS=1 make -rs -j16 check
    same "$(figure run.dump w '[.ops, .allocs, (.processes | length)]')" '[120,7260,120]'
    run -0 allocdiff run.dump run.dump --allow-same-build --strict
}

# bats test_tags=slow
@test "100,000 short-lived threads are all counted, in bounded memory" {
    local few many
    few=$(record few.dump ./life threads 5000)
    many=$(record many.dump ./life threads 100000)
    same "$(figure many.dump request '[.ops, .allocs, ([.threads[].threads] | add)]')" '[100000,100000,100000]'
    same "$(figure many.dump all .allocs)" 100001
    ((few > 0 && many > 0 && many < few + 1024))
}

@test "a program that needs all of its address space gets it, and the run is refused" {
    run -0 ./life fill
    run -0 record run.dump ./life fill
    has "$output" filled
    refused 'ran out of memory' show run.dump
}

@test "jemalloc, tcmalloc and mimalloc are kept, and each call counts once, 8-byte blocks included" {
    for library in libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so; do
        same "$(record "$library.dump" LD_PRELOAD="$SHIM:$library" ./small_blocks)" 8
        same "$(figure "$library.dump" small '[.allocs, .bytes, .frees, .netBytes, .peakBytes]')" '[5000,22500,5000,0,20500]'
    done
}

@test "an allocator that calls itself, or has its own strdup, is counted once" {
    compile libown.so "$FIXTURES/own_allocator.c" -shared -fPIC
    record run.dump LD_PRELOAD="$SHIM:$PWD/libown.so" ./small_blocks >/dev/null
    same "$(figure run.dump small '[.allocs, .bytes, .frees, .netBytes]')" '[5000,22500,5000,0]'
}

@test "a program's own operator new is still used, from the executable, a library or a C program's plugin" {
    compile own "$FIXTURES/own_new.cpp" -w
    compile libown.so "$FIXTURES/own_new.cpp" -w -shared -fPIC
    echo 'void use_operators(void); int main(void) { use_operators(); }' | gcc -x c - -o linked -L. -lown -Wl,-rpath,"$PWD"
    echo '#include <dlfcn.h>
          int main(void) { ((void (*)(void))dlsym(dlopen("./libown.so", RTLD_NOW), "use_operators"))(); }' | gcc -x c - -o host
    for program in own linked host; do
        agree "$(record "$program.dump" "./$program")" "$("./$program")"
    done
    same "$(figure own.dump process:own '.bytes - .netBytes')" "$((7771 + 17))"
    same "$(figure linked.dump process:linked '.bytes - .netBytes')" "$((7755 + 1))"
}

@test "an allocator in a stripped executable or ahead of the shim is refused, and read fails" {
    compile own "$FIXTURES/script.c" "$FIXTURES/own_allocator.c" -s
    run -0 record own.dump ./own begin w alloc 1 8 end w 1 read w
    has "$output" '-1 18446744073709551615'
    refused 'holds an allocator but has no symbol table' own.dump own.dump
    run -0 record child.dump "$SCRIPT" begin w end w 1 exec ./own
    refused 'holds an allocator but has no symbol table' child.dump child.dump --allow-same-build
    run -0 allocdiff child.dump child.dump --allow-same-build --strict --exclude process:own
    run -0 record ahead.dump LD_PRELOAD="libjemalloc.so.2:$SHIM" "$SCRIPT"
    refused 'put libcountalloc.so first' show ahead.dump
}

@test "a program without PIE that takes malloc's address is measured, unless an allocator is ahead" {
    echo '#include <stdlib.h>
          int main(void) { void *(*volatile f)(size_t) = malloc; return !f(5); }' | gcc -x c - -fno-pie -no-pie -o fixed
    record run.dump ./fixed
    same "$(figure run.dump process:fixed .bytes)" 5
    run -0 record ahead.dump LD_PRELOAD="libjemalloc.so.2:$SHIM" ./fixed
    refused 'ahead of the shim' show ahead.dump
}

@test "a program under a sanitizer runs, and is refused" {
    for build in 'clang -fsanitize=address' 'gcc -fsanitize=leak'; do
        $build -D_GNU_SOURCE -I"$ROOT/shim" -o sanitized "$FIXTURES/script.c"
        run -5 record run.dump setarch -R ./sanitized alloc 1 8 exit 5
        has "$(figure run.dump process:sanitized .problem)" 'under a sanitizer'
    done
}
