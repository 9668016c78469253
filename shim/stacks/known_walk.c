/* Calls down through two functions that note their return addresses, and walks back up. */
#include "stacks/known_walk.h"

#include "base/fault.h"
#include "base/memory.h"
#include "stacks/walk.h"

enum { CALLS = 2 };

struct trial {
    struct walk walk;
    uintptr_t returns[CALLS]; /* innermost first */
    bool passed;
};

static bool found_returns(const struct trial *trial, size_t first)
{
    for (size_t i = 0; i < CALLS; i++)
        if (first + i >= trial->walk.frame_count ||
            trial->walk.found[first + i] != frames_at(trial->returns[i] - 1) ||
            !trial->walk.found[first + i]->in_shim)
            return false;
    return true;
}

static NOINLINE void walk_up(struct trial *trial)
{
    trial->returns[0] = return_address_plain((uintptr_t)__builtin_return_address(0));
    cpu_capture(&trial->walk.captured);
    walk_from_registers(&trial->walk, 1 + CALLS);
    trial->passed = found_returns(trial, 1);
    if (FRAME_ADDRESS_GIVES_SP) {
        walk_from_frame(&trial->walk, __builtin_frame_address(0), CALLS);
        trial->passed &= found_returns(trial, 0);
    }
}

/* The empty statement at the end keeps the call from becoming a jump. */
static NOINLINE void call_down(struct trial *trial)
{
    trial->returns[1] = return_address_plain((uintptr_t)__builtin_return_address(0));
    walk_up(trial);
    __asm__ volatile("");
}

static COLD bool try_walk(void)
{
    struct trial *trial = pages_map(sizeof *trial);
    if (!trial)
        return false;
    call_down(trial);
    const bool passed = trial->passed;
    pages_unmap(trial, sizeof *trial);
    if (!passed)
        fault_set(
            FAULT_NO_STACKS,
            "a walk of the shim's own frames went wrong; libcountalloc.so lacks its unwind tables (.eh_frame "
            "and .eh_frame_hdr), or was built for another version of libunwind; rebuild it");
    return passed;
}

bool known_walk_passes(void)
{
    /* Threads that race here each make the trial, and reach the same result. */
    static enum { UNTRIED, PASSED, FAILED } state;
    if (UNLIKELY(LOAD_ACQUIRE(state) == UNTRIED))
        STORE_RELEASE(state, try_walk() ? PASSED : FAILED);
    return LOAD_ACQUIRE(state) == PASSED;
}
