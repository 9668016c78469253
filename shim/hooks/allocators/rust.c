/* Checks a Rust global allocator in three ways. The imports show an allocator that cannot be System, even in
 * a stripped file. Watching the calls that were not inlined shows one that uses System for only some of its
 * blocks. Since the program may make no such call, a copy of the process makes some first. */
#include "hooks/allocators/rust.h"

#include "base/fault.h"
#include "base/memory.h"
#include "hooks/allocators/imports.h"
#include "patch/calls.h"
#include "process/startup.h"
#include "runtime/config.h"
#include "runtime/lock.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

/* An allocator that wraps System may add a header, padding or guard pages. A much larger block means that it
 * is a pool, whose later calls would not be seen. */
enum { WRAPPER_OVERHEAD = 16 << 10 };

enum { LARGEST_TRIAL = 4 << 20, TRIAL_REFUSED = 99, TRIAL_SECONDS = 2 };

struct watch {
    struct hook hook;
    const char *refusal;
};

enum { DATA_ALLOCS, DATA_BYTES, DATA_MOST_BYTES };

static const char *refusal_for(const struct survey *survey)
{
    return arena_join((const char *[]){
        base_name(survey->module->path),
        " has a Rust #[global_allocator] that does not pass each call on to ",
        survey->symbols == SYMBOLS_ALL
            ? "System, jemalloc, mimalloc or tcmalloc; measure a build with one of those"
        : survey->symbols == SYMBOLS_EXPORTED ? "System, and has no symbol table; if it uses jemalloc, "
                                                "mimalloc or tcmalloc, measure it before it is stripped"
                                              : "System, and its file cannot be read or has been replaced",
        NULL});
}

/* For the default allocator, rustc generates these functions as jumps to __rdl_alloc and its like. Those stay
 * in a build with another allocator if the linker keeps dead code. */
static bool has_default_allocator(const struct survey *survey)
{
    const struct symbol *functions = survey->rust;
    return survey->has_rust_default && !survey->has_rust_custom &&
           functions[RUST_ALLOC].size == functions[RUST_REALLOC].size &&
           functions[RUST_ALLOC].size == functions[RUST_DEALLOC].size;
}

static bool can_be_watched(const struct survey *survey)
{
    return survey->rust[RUST_ALLOC].address && !has_default_allocator(survey);
}

/* System takes any alignment, so a module that uses it imports posix_memalign. */
static bool can_reach_counted_allocator(const struct survey *survey)
{
    return survey->imports_aligned || survey->imports_own_entry_point || survey->families ||
           survey->defines_malloc;
}

bool rust_needs_watching(const struct survey *survey)
{
    if (survey->imports_unwinder && !survey->imports_rust_library && !can_reach_counted_allocator(survey) &&
        (survey->rust[RUST_ALLOC].address || imports_module_has_text(survey->module, "library/std/src/"))) {
        fault_set(FAULT_UNCOUNTED, refusal_for(survey));
        return false;
    }
    return can_be_watched(survey);
}

/* The arguments are the size and the alignment. */
static bool enter(struct hooked_call *call, const uintptr_t *arguments)
{
    const struct thread *thread = tls.mode ? NULL : current_thread();
    if (!thread)
        return false;
    const struct counts counts = threads_counts(thread);
    call->data[DATA_ALLOCS] = counts.allocs;
    call->data[DATA_BYTES] = counts.bytes;
    call->data[DATA_MOST_BYTES] = 2 * (arguments[0] + arguments[1]) + WRAPPER_OVERHEAD;
    return true;
}

static void leave(struct hooked_call *call, const uintptr_t *result)
{
    if (!result || !*result || !tls.thread)
        return;
    const struct counts counts = threads_counts(tls.thread);
    const uint64_t allocs = counts.allocs - call->data[DATA_ALLOCS],
                   bytes = counts.bytes - call->data[DATA_BYTES];
    if (allocs == 0 || (allocs == 1 && bytes > call->data[DATA_MOST_BYTES]))
        fault_set(FAULT_UNCOUNTED, ((const struct watch *)call->hook)->refusal);
}

void rust_watch(const struct survey *survey, const char *problem)
{
    /* Where it cannot be hooked, the imports are all there is to go by, as in a stripped file. */
    if (problem || !can_be_watched(survey))
        return;
    for (enum rust_function id = RUST_ALLOC; id <= RUST_ALLOC_ZEROED; id++) {
        struct watch *watch = survey->rust[id].address ? arena_alloc(sizeof *watch) : NULL;
        if (!watch)
            continue;
        *watch = (struct watch){{.enter = enter, .leave = leave}, refusal_for(survey)};
        calls_hook(&survey->rust[id], &watch->hook);
    }
}

/* Each size is asked for more than once, to show an allocator that keeps the blocks that it is given back. */
static void make_trial_calls(const struct survey *survey)
{
    void *(*const allocate)(size_t, size_t) = (void *(*)(size_t, size_t))survey->rust[RUST_ALLOC].address;
    void (*const release)(void *, size_t, size_t) =
        (void (*)(void *, size_t, size_t))survey->rust[RUST_DEALLOC].address;
    static const size_t alignments[] = {8, 8, 1, 64};
    for (size_t size = 1; size <= LARGEST_TRIAL; size *= 2)
        for (size_t i = 0; i < LENGTH(alignments) && !fault_invalidates_counts(); i++) {
            void *block = allocate(size, alignments[i]);
            if (block && release && !fault_invalidates_counts())
                release(block, size, alignments[i]);
        }
}

/* Keeps the copy from printing, opening files, leaving a core file, or running on for ever. An allocator that
 * cannot run this early, or without a file, may crash or hang, which shows nothing. */
static bool confine_copy(void)
{
    for (int fd = 0; fd <= 2; fd++)
        SYS(close, fd);
    SYS(prlimit64, 0, RLIMIT_NOFILE, &(struct rlimit){0}, NULL);
    SYS(prctl, PR_SET_DUMPABLE, 0);
    const struct sigevent end = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    const struct itimerspec limit = {.it_value.tv_sec = TRIAL_SECONDS};
    int timer = 0;
    return SYS(timer_create, CLOCK_MONOTONIC, &end, &timer) == 0 &&
           SYS(timer_settime, timer, 0, &limit, NULL) == 0;
}

/* The copy counts only in its own memory. */
static __attribute__((noreturn)) void run_trial(const struct survey *survey)
{
    config = (struct config){0};
    tls = (struct tls){.fast = &counters_idle};
    lock_reset();
    threads_reset();
    threads_attach(NULL);
    if (confine_copy())
        make_trial_calls(survey);
    for (;;)
        SYS(exit_group, fault_invalidates_counts() ? TRIAL_REFUSED : 0);
}

void rust_try(const struct survey *survey)
{
    /* A declared pool may count what the allocator serves itself, but it has not been hooked yet. */
    if (!can_be_watched(survey) || config.pools || fault_invalidates_counts())
        return;
    const uint64_t mask = signals_block();
    const long copy = SYS(clone, CLONE_UNTRACED); /* which sends no SIGCHLD, and which debuggers do not see */
    if (copy == 0)
        run_trial(survey);
    int status = 0;
    if (copy > 0)
        SYS(wait4, copy, &status, __WCLONE);
    signals_restore(mask);
    if (WIFEXITED(status) && WEXITSTATUS(status) == TRIAL_REFUSED)
        fault_set(FAULT_UNCOUNTED, refusal_for(survey));
}
