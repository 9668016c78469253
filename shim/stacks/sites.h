/* What one thread has allocated under each stack, for each set of open windows. The thread only ever adds to
 * these, so a seal reads them without stopping it. */
#pragma once

#include "count/threads.h"
#include "windows/shared.h"

struct site {
    volatile calls_and_bytes made;
    uint64_t smallest, largest;
    uint64_t usual, lead; /* a majority vote: at least `lead` allocations had the size `usual` */
    uint64_t freed_bytes; /* with COUNTALLOC_STACKS=live */
    struct site *next;

    /* How much the dump has been told. */
    calls_and_bytes written;
    uint64_t written_freed_bytes;
    uint32_t stack;
};

/* A set of open windows: that of `outer`, and one more. */
struct context {
    const struct context *outer;
    const struct destination *destination;
    struct site *sites;
    struct context *next; /* in the thread */
};

struct sites {
    struct table contexts, by_stack;
    struct context none;             /* no named window is open; heads the list of contexts */
    const struct window_set *shared; /* the all-thread windows in the thread's context */
};

/* Works out `thread->context` afresh. NULL if memory ran out. */
struct context *sites_find_context(struct sites *sites, struct thread *thread);

INLINE struct context *sites_context(struct sites *sites, struct thread *thread)
{
    if (LIKELY(thread->context && sites->shared == OBSERVE(shared_open_set)))
        return thread->context;
    return sites_find_context(sites, thread);
}

/* NULL if memory ran out. */
struct site *sites_find(struct sites *sites, struct context *context, uint32_t stack);

INLINE void site_add_allocation(struct site *site, uint64_t size)
{
    site->smallest = size < site->smallest ? size : site->smallest;
    site->largest = size > site->largest ? size : site->largest;
    /* Arithmetic, because a branch on sizes is a guess. */
    const uint64_t usual = site->usual ^ ((site->usual ^ size) & -(uint64_t)(site->lead == 0));
    site->usual = usual;
    site->lead += 2 * (uint64_t)(usual == size) - 1;
    site->made += one_call(size);
}
