#!/usr/bin/env bats
# Taking stacks. What is made of them is in attribution.bats.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    link_shim libcheck.so "$FIXTURES/walk_check.c" -Wl,--wrap=waste_allocated,--wrap=waste_allocated_by_glibc
    gcc -O2 -w -o odd_frames "$ROOT/tests/workloads/odd_frames.c"
    compile state "$FIXTURES/process_state.cpp"
}

# walks_agree LEAST COMMAND...
walks_agree() {
    run -0 --separate-stderr record run.dump COUNTALLOC_STACKS=waste LD_PRELOAD="$BATS_FILE_TMPDIR/libcheck.so" "${@:2}"
    has "$stderr" agreed
    ((${stderr% agreed} >= $1))
}

@test "the walk equals libgcc's through alloca, realigned frames, signals, longjmp and coroutines" {
    walks_agree 200000 "$BATS_FILE_TMPDIR/odd_frames" co
}

@test "the walk equals libgcc's on every allocation of lua" {
    walks_agree 100000 lua5.4 "$ROOT/tests/workloads/trees.lua" 10
}

@test "a frame that is found by a register other than the frame pointer is walked through" {
    [[ $(uname -m) == x86_64 ]] || skip 'the frame is written for x86-64'
    cat >odd.c <<'C'
#include <stdlib.h>
void through_rbx(void (*)(void));
__asm__(".globl through_rbx; .type through_rbx, @function; through_rbx: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16;"
        ".cfi_offset %rbx, -16; mov %rsp, %rbx; .cfi_def_cfa_register %rbx; sub $48, %rsp; call *%rdi; mov %rbx, %rsp;"
        "pop %rbx; ret; .cfi_endproc; .size through_rbx, . - through_rbx");
static void inner(void) { free(malloc(7771)); }
int main(void) { for (int i = 0; i < 3; i++) through_rbx(inner); return 0; }
C
    compile odd odd.c
    walks_agree 3 ./odd
    same "$(figure run.dump process:odd '[.sites[] | select(.largest == 7771) | .allocs, .callers[].function]')" '[3,"through_rbx","main"]'
}

@test "a stack that is cut off by an unreadable rule is not said to be too deep" {
    cat >odd.c <<'C'
#include <stdlib.h>
/* DW_CFA_def_cfa_expression, with an operation that DWARF does not have. */
static void odd(void) { __asm__(".cfi_remember_state; .cfi_escape 0x0f, 1, 0xff"); free(malloc(7771)); __asm__(".cfi_restore_state"); }
int main(void) { odd(); }
C
    compile odd odd.c -O0
    record run.dump COUNTALLOC_STACKS=1 ./odd
    run -0 allocdiff show run.dump
    has "$output" "some stacks are cut off in odd, at a function whose unwind rule cannot be followed"
    lacks "$output" "depth limit"
}

@test "where the known walk fails, counting works and the dump says why there are no stacks" {
    link_shim libblind.so -Wl,--no-eh-frame-hdr
    run -0 record run.dump COUNTALLOC_STACKS=1 LD_PRELOAD="$PWD/libblind.so" "$SCRIPT" alloc 3 8
    same "$(figure run.dump process:script '[.allocs, .sites]')" '[3,[]]'
    has "$(allocdiff show run.dump)" "a walk of the shim's own frames went wrong"
}

@test "without _dl_find_object, as before glibc 2.35, the stacks are the same" {
    WITHOUT=shim/runtime/mapping.c link_shim libold.so -DHAVE_DL_FIND_OBJECT=0 -fvisibility=hidden "$ROOT/shim/runtime/mapping.c"
    lacks "$(nm -D libold.so)" _dl_find_object
    echo 'void *malloc(unsigned long); void *plug(void) { return malloc(7773); }' >plug.c
    cat >host.c <<'C'
#include <dlfcn.h>
int main(void) { return !((void *(*)(void))dlsym(dlopen("./plug.so", RTLD_NOW), "plug"))(); }
C
    compile plug.so plug.c -shared -fPIC -O0
    compile host host.c -no-pie
    record old.dump COUNTALLOC_STACKS=1 LD_PRELOAD="$PWD/libold.so" ./host
    record new.dump COUNTALLOC_STACKS=1 ./host
    local stacks='[.sites[] | [.function, .allocs, .callers[].function]] | sort'
    agree "$(figure old.dump process:host "$stacks")" "$(figure new.dump process:host "$stacks")"
    has "$(figure old.dump process:host "$stacks")" '["plug",1,"main"]'
}

@test "stacks change no count, module, descriptor, limit or signal mask, and exceptions still use libgcc" {
    ulimit -Sn 1024
    # The program loads libunwind, and a library that it depends on, for itself.
    for libraries in '' "liblzma.so.5 libunwind-$HOSTTYPE.so.8"; do
        for stacks in 0 1 live; do
            # shellcheck disable=SC2086
            record $stacks.dump COUNTALLOC_STACKS=$stacks "$BATS_FILE_TMPDIR/state" $libraries >$stacks.txt
            diff 0.txt $stacks.txt
            agree "$(figure $stacks.dump process:state '[.allocs, .bytes]')" "$(figure 0.dump process:state '[.allocs, .bytes]')"
        done
        has "$(figure 1.dump process:state '[.sites[] | .function, .callers[].function]')" throw_and_catch
        has "$(<1.txt)" "descriptor limit 1024"
        has "$(grep '^exceptions by' 1.txt)" libgcc_s
    done
}

@test "libunwind is opened only for stacks, and makes no system call of its own" {
    for stacks in 0 1; do
        strace -o $stacks.calls -E COUNTALLOC_OUT=$stacks.dump -E COUNTALLOC_STACKS=$stacks -E LD_PRELOAD="$SHIM" "$SCRIPT" alloc 3 8
        cut -d'(' -f1 $stacks.calls | sort -u >$stacks.kinds
    done
    same "$(figure 1.dump process:script '[.sites[].allocs] | add')" 3
    lacks "$(<0.calls)" libunwind
    has "$(<1.calls)" "libunwind-$HOSTTYPE.so.8"
    # The shim itself reads files for their symbols.
    same "$(comm -13 0.kinds 1.kinds | grep -vx -e lseek -e madvise -e pread64)" ""
}

@test "with an unusable libunwind the program runs and is counted, and a gate that needs stacks has no verdict" {
    echo 'int unrelated;' >other.c
    compile "libunwind-$HOSTTYPE.so.8" other.c -shared -fPIC
    record run.dump COUNTALLOC_STACKS=1 LD_LIBRARY_PATH="$PWD" "$SCRIPT" alloc 3 8
    same "$(figure run.dump process:script '[.allocs, .sites]')" '[3,[]]'
    run -2 allocdiff --allow-same-build --within allocate run.dump run.dump
    has "$(allocdiff show run.dump)" "install the package libunwind8"
}

@test "a stack goes through an executable that has gaps between its segments" {
    compile gaps "$FIXTURES/script.c" -Wl,-z,max-page-size=0x200000,-z,separate-code
    record run.dump COUNTALLOC_STACKS=1 ./gaps alloc 3 7771
    has "$(figure run.dump process:gaps '[.sites[] | select(.largest == 7771) | .callers[].function]')" '"main"'
}

@test "stacks do not change the counts of a program that starts threads" {
    cat >threads.c <<'C'
#include <pthread.h>
#include <stdlib.h>
static void *work(void *unused) { free(malloc(10)); return unused; }
int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    return 0;
}
C
    compile threads threads.c
    for stacks in 0 1 live; do
        record $stacks.dump COUNTALLOC_STACKS=$stacks ./threads
        agree "$(figure $stacks.dump process:threads '[.allocs, .bytes]')" "$(figure 0.dump process:threads '[.allocs, .bytes]')"
    done
}

@test "stacks do not change the counts of a program with one thread" {
    for stacks in 0 1 live; do
        allocdiff run -o "$stacks.dump" --env COUNTALLOC_STACKS=$stacks -- sqlite3 :memory: 'select 1' >/dev/null
    done
    same "$(figure 0.dump process:sqlite3 '.allocs > 0 and .peakBytes > 0')" true
    for stacks in 1 live; do
        agree "$(figure $stacks.dump process:sqlite3 '[.allocs, .bytes, .peakBytes]')" "$(figure 0.dump process:sqlite3 '[.allocs, .bytes, .peakBytes]')"
    done
}
