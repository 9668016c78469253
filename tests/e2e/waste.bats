#!/usr/bin/env bats
# --stacks=waste: the kinds, in C, C++ and Rust, and the findings that `show` makes of them.
# shellcheck disable=SC2016,SC2154 # the $ signs are jq's; bats sets $output and $stderr
load helpers

SOURCES=$FIXTURES/waste
WASTEFUL=(leak unused duplicate substring movable repeated grow grow_by_copying scratch oversized huge)
KINDS='["duplicate","duplicate",100,4100,"read_line"]
["grow","growth",400,12000,128]
["grow_by_copying","growth",400,12000,128]
["huge","oversized",0,838855800,100]
["huge","unused",50,838860800]
["leak","leak",100,2400]
["movable","movable",100,4100,"read_line"]
["oversized","oversized",0,99000,10]
["repeated","repeated",99,1980]
["scratch","scratch",100,800]
["substring","duplicate",100,2100,"read_line"]
["unused","unused",100,50000]'

setup_file() {
    export PROGRAM=$BATS_FILE_TMPDIR/kinds
    cd "$ROOT" && gcc -O0 -g -Ishim -o "$PROGRAM" tests/fixtures/waste/kinds.c
}

# waste COMMAND...: records run.dump, and lists it in run.json.
waste() {
    rm -f run.dump
    record run.dump COUNTALLOC_STACKS=waste "$@" && allocdiff show --format json run.dump >run.json
}

# A line for each finding but pools: the function, the kind, the saving, and the size or the original's function.
findings() {
    jq -c '.findings[] | select(.kind != "pool") | [.function, .kind, .allocs, .bytes, (.size // .original.function // empty)]' \
        run.json | LC_ALL=C sort
}

@test "the kinds equal those of a model of random allocations, copies, writes and frees, on one thread or three" {
    compile model "$SOURCES/model.c" -O0
    for seed in 1 2 3 4; do
        waste ./model $seed 30000 $((seed % 2 ? 1 : 3)) >expected
        agree "$(jq -c '.findings[] | select(.function | startswith("site")) | [.function, .kind, .count]' run.json | sort)" \
            "$(sort expected)"
        same "$(jq -s 'map(.[1]) | unique | length' expected)" 8
    done
}

@test "each kind is found in C with its exact saving, optimised or not" {
    gcc -O2 -D_FORTIFY_SOURCE=2 -g -I"$ROOT/shim" -o optimised "$SOURCES/kinds.c"
    gcc -O2 -g -fno-pie -no-pie -I"$ROOT/shim" -o fixed "$SOURCES/kinds.c"
    for program in "$PROGRAM" ./optimised ./fixed; do
        waste "$program" "${WASTEFUL[@]}"
        same "$(findings)" "$KINDS"
    done
}

@test "look-alikes are not waste, and small blocks that die together are a pool" {
    waste "$PROGRAM" changed_copy changed_original joined padded setter replace zeroed stream
    same "$(jq -c '[.windows[] | select(.allocs >= 100)] | length' run.json)" 9
    same "$(findings)" ''
    waste "$PROGRAM" pool
    same "$(jq -c '[.findings[] | [.kind, .allocs, .size]]' run.json)" '[["pool",100,32]]'
}

@test "the kinds are the same on a preloaded or linked allocator" {
    local small=("${WASTEFUL[@]/huge/}")
    for library in libjemalloc.so.2 libmimalloc.so libtcmalloc_minimal.so.4; do
        waste LD_PRELOAD="$SHIM $library" "$PROGRAM" "${small[@]}" 2>errors
        same "$library $(findings)$(<errors)" "$library $(grep -v huge <<<"$KINDS")"
    done
    gcc -O0 -g -pthread -I"$ROOT/shim" -o linked "$SOURCES/kinds.c" -l:libjemalloc_pic.a -lm
    waste ./linked "${small[@]}"
    same "$(findings)" "$(grep -v huge <<<"$KINDS")"
}

@test "a copy of a C++ container or object is one finding, at the line that asked for it" {
    for level in -O0 -O2; do
        g++ -std=c++17 $level -g -I"$ROOT/shim" -o containers "$SOURCES/containers.cpp"
        waste ./containers
        same "$(findings)" '["extended_copy","scratch",100,9600]
["local","scratch",100,20000]
["loop_by_value","duplicate",300,9300,"text"]
["numbers","growth",400,6000,64]
["numbers","scratch",100,6400]
["object","duplicate",700,30000,"text"]
["on_heap","duplicate",800,42800,"text"]
["rehashed","growth",200,33600,472]
["rehashed","scratch",4100,111200]
["short_strings","duplicate",300,28800,"main"]
["stored","movable",400,18900,"text"]
["strings","growth",300,22400,256]'
    done
}

@test "waste is found in Rust, optimised or not" {
    rustc --version || skip "rustc is not installed"
    for level in 0 3; do
        rustc -C opt-level=$level -g "$SOURCES/clones.rs"
        waste ./clones
        same "$(findings | grep -v clones::main)" '["clones::cloned","duplicate",400,16200,"clones::text"]
["clones::forgotten","leak",100,800]
["clones::local","scratch",100,40000]
["clones::part","duplicate",100,2700,"clones::text"]
["clones::pushed","growth",300,22400,256]
["clones::stored","movable",100,3000,"clones::text"]'
    done
}

@test "a block is lost only if no data, stack, thread or mapping reaches it, however the process exits" {
    compile roots "$SOURCES/roots.c" -O0
    for ending in return exit _exit thread; do
        waste ./roots $ending
        same "$ending $(findings | grep '"leak"')" "$ending "'["lost","leak",8,192]'
    done
}

@test "other threads keep blocks in their results, registers and reallocs, but not in the dead part of a stack" {
    compile threads "$SOURCES/threads.c" -Wl,-z,now
    for way in unjoined register realloc idle mremap{,,} dlclose{,,,,}; do
        waste ./threads "$way"
        same "$way $(findings | grep '"leak"')" "$way "'["lose","leak",1,10]'
    done
}

@test "where other threads cannot be stopped, nothing is called lost, and a note says so" {
    compile threads "$SOURCES/threads.c"
    # The one tracer that a thread can have is then its parent.
    echo '#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **words) {
    const int child = fork();
    if (child == 0) return usleep(50000), execvp(words[1], words + 1);
    ptrace(PTRACE_SEIZE, child, 0, PTRACE_O_TRACECLONE);
    for (int status, tid; (tid = waitpid(-1, &status, __WALL)) > 0;) ptrace(PTRACE_CONT, tid, 0, 0);
}' >tracer.c
    compile tracer tracer.c
    ./tracer env COUNTALLOC_OUT=run.dump COUNTALLOC_STACKS=waste LD_PRELOAD="$SHIM" ./threads register
    allocdiff show --format json run.dump >run.json
    has "$(jq -c .notes run.json)" 'threads was not searched for leaks'
    same "$(findings)" '["allocate_deep_in_stack","unused",1,20]'
}

@test "with the /proc of another PID namespace, only a process of one thread is searched" {
    unshare -rpf true || skip 'there are no user namespaces'
    compile threads "$SOURCES/threads.c"
    local preload=(unshare -rpf env COUNTALLOC_OUT=run.dump COUNTALLOC_STACKS=waste LD_PRELOAD="$SHIM")
    "${preload[@]}" ./threads register
    allocdiff show --format json run.dump >run.json
    has "$(jq -c .notes run.json)" 'threads was not searched for leaks'
    rm run.dump
    "${preload[@]}" "$PROGRAM" leak
    allocdiff show --format json run.dump >run.json
    same "$(findings)" '["leak","leak",100,2400]'
}

@test "a static tcmalloc has no leak of its own, and mi_heap_destroy frees its heap's blocks" {
    echo 'void *malloc(long), free(void *); int main(void) { free(malloc(1)); }' >plain.c
    compile tcmalloc plain.c -l:libtcmalloc_minimal.a -lstdc++ -lm
    waste ./tcmalloc
    lacks "$(findings)" '"leak"'
    cat >heap.c <<'C'
#include <mimalloc.h>
int main(void) {
    mi_heap_t *heap = mi_heap_new();
    for (int i = 0; i < 100; i++) mi_heap_zalloc(heap, 10 * i), mi_heap_zalloc_aligned(heap, 40, 256);
    mi_free(mi_heap_malloc(heap, 8)), mi_heap_zalloc(heap, 1 << 24), mi_zalloc(7);
    mi_heap_destroy(heap);
}
C
    compile heap heap.c -w -lmimalloc
    waste ./heap
    same "$(findings | grep '"leak"')" '["main","leak",1,7]'
    record plain.dump ./heap
    same "$(figure plain.dump process:heap '[.allocs, .frees, .netBytes]')" '[203,202,7]'
}

@test "a block's slack holds pointers only if its size was asked for, and mprotect makes roots of files alone" {
    cat >slack.c <<'C'
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
void **asked, **never_asked, **mapped, **chain;
void kept(void) {
    asked = malloc(16);
    asked[malloc_usable_size(asked) / 8 - 1] = calloc(1, 1);
    mapped = mmap(0, 4096, PROT_READ, MAP_PRIVATE, open("/dev/zero", O_RDONLY), 0);
    mprotect(mapped, 4096, PROT_READ | PROT_WRITE);
    *mapped = calloc(1, 2);
}
void stale(void) { void **old = malloc(24); old[2] = calloc(1, 100); free(old); never_asked = malloc(16); }
void chained(void) { for (int i = 0; i < 4; i++) { void **link = calloc(1, 32); link[2] = chain, chain = link; } }
int main(void) {
    char *first = malloc(64);
    kept(), stale(), chained(), chain = 0;
    mprotect((void *)((long)first & -4096), 4096, PROT_READ | PROT_WRITE);
    free(first);
}
C
    compile slack slack.c -O0 -w
    waste ./slack
    same "$(findings | grep '"leak"')" $'["chained","leak",4,128]\n["stale","leak",1,100]'
}

@test "slack is as long as the allocator says, and is kept by a realloc that stays within it" {
    cat >slack.c <<'C'
#include <malloc.h>
void **small, **large, **grown;
void **fill_last_word(void **block) { block[malloc_usable_size(block) / 8 - 1] = calloc(1, 1); return block; }
void kept(void) {
    small = fill_last_word(malloc(130)), large = fill_last_word(malloc(200000));
    grown = realloc(fill_last_word(malloc(137)), 140);
}
void lost(void) { calloc(1, 5); }
int main(void) { kept(), lost(); }
C
    for allocator in -lc -ljemalloc -l:libjemalloc_pic.a; do
        compile slack slack.c -O0 -w $allocator -lm
        waste ./slack
        same "$allocator $(findings | grep '"leak"')" "$allocator "'["lost","leak",1,5]'
    done
}

@test "memory from brk holds pointers until it is given back" {
    cat >break.c <<'C'
#include <stdlib.h>
#include <unistd.h>
void **volatile first;
void kept(void) { void **own = sbrk(0); brk(own + 512); *own = calloc(1, 1); }
void lost(void) { sbrk(1 << 20), sbrk(-(1 << 20)); for (int i = 0; i < 4; i++) *(first = calloc(1, 100000)) = first; first = 0; }
int main(void) { free(malloc(1)), kept(), lost(); }
C
    compile break break.c -O0
    waste ./break
    same "$(findings | grep '"leak"')" '["lost","leak",4,400000]'
}

@test "a forked child keeps a block in the thread-local storage of a library that its parent loaded" {
    echo '__thread void *slot; void keep(void *block) { slot = block; }' >library.c
    cat >host.c <<'C'
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void (*keep)(void *);
void child(void) { keep(calloc(1, 20)), calloc(1, 30); }
int main(int count, char **paths) {
    while (*++paths) (keep = dlsym(dlopen(*paths, RTLD_NOW), "keep"))(NULL);
    if (fork() == 0) child();
    wait(NULL);
}
C
    compile 0.so library.c -shared -fPIC
    tee {1..9}.so <0.so >/dev/null
    compile host host.c -O0 -w
    waste ./host ./*.so
    same "$(findings | grep '"leak"')" '["child","leak",1,30]'
}

@test "a process that did not exit has no leaks, and a note says that none were looked for" {
    waste "$SCRIPT" begin w hold 1 10 end w 1 exec true
    has "$(jq -c .notes run.json)" 'script was not searched for leaks'
    waste "$SCRIPT" begin w hold 1 10 end w 1
    same "$(jq -c .notes run.json)" '[]'
}

@test "nothing is called lost where free does nothing, and a forked child has only its own leaks" {
    gcc -O1 -fno-builtin -g -I"$ROOT/shim" -o own "$SOURCES/kinds.c" "$FIXTURES/own_allocator.c"
    waste ./own leak grow
    has "$(findings)" '["grow","growth",400'
    lacks "$(findings)" '"leak",100'
    has "$(jq -c .notes run.json)" 'own was not searched for leaks'
    cat >forks.c <<'C'
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void **inherited;
void parent(void) { inherited = calloc(1, 8), calloc(1, 10); }
void child(void) { *inherited = calloc(1, 20), calloc(1, 30); }
int main(void) { parent(); if (fork() == 0) child(); return wait(NULL), 0; }
C
    compile forks forks.c -O0 -w
    waste ./forks
    same "$(findings)" $'["child","leak",1,30]\n["parent","leak",1,10]'
}

@test "the size in a cure suits the whole line: one huge caller does not set it, and a full block rules it out" {
    cat >sizes.c <<'C'
#include <stdlib.h>
#include <string.h>
char *kept[202];
char *grow(size_t last) { return realloc(malloc(8), last); }
char *buffer(int fill, size_t used) { return memset(malloc(1000), fill, used); }
int main(void) {
    for (int i = 0; i < 100; i++) kept[i] = memset(grow(64), i + 1, 64), kept[100 + i] = buffer(i + 1, 10);
    kept[200] = memset(grow(100000), 1, 100000), kept[201] = buffer(1, 1000);
}
C
    compile sizes sizes.c -O0
    waste ./sizes
    same "$(jq -c '[.findings[] | select(.kind != "pool") | [.count, .cure]]' run.json)" \
        '[[101,"Reserve 64 B at the start."],[100,"Ask for only as much as will be written."]]'
}

@test "a library still calls the program's own munmap, and a thread that has yet to start keeps its argument" {
    echo '#include <sys/mman.h>
int release(void) { return munmap(0, 0); }' >library.c
    cat >mock.c <<'C'
#include <pthread.h>
#include <string.h>
#include <unistd.h>
int release(void);
int munmap(void *start, size_t size) { return 42; }
void *work(void *job) { void *volatile kept = job; pause(); return kept; }
int main(void) { pthread_t thread; pthread_create(&thread, NULL, work, strdup("job")); return release() != 42; }
C
    compile library.so library.c -shared -fPIC
    compile mock mock.c ./library.so
    waste ./mock
    same "$(jq -c '[.findings[] | select(.kind == "leak")]' run.json)" '[]'
}

@test "threads that copy, free and unmap each other's blocks, up to the exit, come to no harm" {
    compile races "$SOURCES/races.c"
    for _ in 1 2 3; do
        waste ./races
        has "$(findings)" '"duplicate"'
        lacks "$(findings)" '"leak"'
    done
}

@test "the mode changes no output and no count, and leaves alone what the program protects or never touches" {
    compile host "$SOURCES/host.c"
    record live.dump COUNTALLOC_STACKS=live ./host >expected
    waste ./host >printed
    agree "$(<printed)" "$(<expected)"
    same "$(<printed)" $'slack kept\nguarded\nzeroed\nnot resident'
    local all='[.allocs, .bytes, .frees, .reallocs, .netBytes, .peakBytes]'
    agree "$(figure run.dump process:host "$all")" "$(figure live.dump process:host "$all")"
}

@test "a finding has its saving, its share, its source, its evidence and its cure" {
    (cd "$ROOT" && record "$BATS_TEST_TMPDIR/run.dump" COUNTALLOC_STACKS=waste "$PROGRAM" duplicate grow)
    run -0 allocdiff show run.dump
    local file=tests/fixtures/waste/kinds.c
    has "${lines[-7]}" '400 allocs   12 KB  67%  growth     grow  '$file
    has "${lines[-5]}" 'Reserve 128 B at the start.'
    same "${lines[-4]}" "  100 allocs  4.1 KB  17%  duplicate  duplicate  $file:$(line_of 'copy = strdup' "$ROOT/$file")"
    has "${lines[-3]}" '| char *copy = strdup(line);'
    same "${lines[-2]}" \
        "      An unchanged copy of what read_line ($file:$(line_of 'the original' "$ROOT/$file")) allocated, which outlives it. Borrow the original."
    has "${lines[-1]}" 'evidence from the inputs that ran'
}

@test "findings are summed over the selected windows, with nested ones counted once, and follow --weight" {
    waste "$SCRIPT" begin outer begin a alloc 5 10 end a 1 begin b alloc 7 10 end b 1 alloc 1 10 end outer 1
    same "$(jq -c '[.total.allocs, (.findings[] | [.allocs, .share == 1, [.windows[] | [.name, .allocs]]])]' run.json)" \
        '[13,[13,true,[["outer",13],["b",7],["a",5]]]]'
    same "$(allocdiff show --format json --filter '[ab]' run.dump | jq -c '[.total.allocs, .findings[].allocs]')" '[12,12]'
    waste "$PROGRAM" grow oversized
    same "$(jq -c '[.findings[].kind]' run.json)" '["growth","oversized"]'
    same "$(allocdiff show --format json --weight bytes run.dump | jq -c '[.findings[].kind]')" '["oversized","growth"]'
    same "$(allocdiff show --format json --within grow run.dump | jq -c '[.findings[].kind]')" '["growth"]'
}

@test "show has a whole suite on one screen, and the sites of a test that is picked" {
    {
        echo '#include <stdlib.h>'
        echo 'char *volatile sink; void shared(int n) { while (n--) { sink = malloc(8); *sink = (char)n; free(sink); } }'
        for test in {1..60}; do echo "void test_$test(void) { shared($test); }"; done
        echo 'int main(void) {' test_{1..60}'();' '}'
    } >suite.c
    compile suite suite.c -O0
    allocdiff run --tests='test_*' --stacks=waste -o run.dump -- ./suite
    run -0 allocdiff show run.dump
    [[ ${lines[0]} == 'all 6'?' tests: 1,830 allocs, 14,640 B, 0 B held' ]]
    has "$output" '1,830 allocs  15 KB  100%  scratch  shared  suite.c:2'
    has "$output" 'test_60'
    lacks "$output" 'test_30'
    ((${#lines[@]} <= 24))
    has "$(allocdiff show --filter '*test_30' run.dump)" '<- test_30'
}

@test "live stacks give no findings and say what would, and a damaged row of waste is refused" {
    record live.dump COUNTALLOC_STACKS=live "$PROGRAM" scratch
    has "$(allocdiff show live.dump)" 'record with --stacks=waste'
    waste "$PROGRAM" scratch
    for change in '.[0] = 0' '.[9] = 99999' '.[2] = -1' '.[:5]'; do
        jq -c "if .waste then .waste[0] |= ($change) else . end" run.dump >bad.dump
        refused 'has a bad "waste"' show bad.dump
    done
}
