/* The entry points of stacks/. Gives each allocation, and with COUNTALLOC_STACKS=live each free, its site. */
#pragma once

#include "base/memory.h"
#include "stacks/sites.h"
#include "stacks/walk_cache.h"

struct tracer {
    bool busy; /* guards against re-entry from a signal handler that allocates */
    struct walk_cache cache;
    struct sites sites;
    struct walk walk;
};

/* The thread's tracer, marked busy, or NULL if this event must go without a site. */
INLINE struct tracer *tracer_enter(struct thread *thread)
{
    if (UNLIKELY(!thread->tracer))
        STORE_RELEASE(thread->tracer, pages_map(sizeof *thread->tracer));
    struct tracer *tracer = thread->tracer;
    if (UNLIKELY(!tracer || tracer->busy))
        return NULL;
    tracer->busy = true;
    SIGNAL_FENCE();
    return tracer;
}

INLINE void tracer_leave(struct tracer *tracer)
{
    SIGNAL_FENCE();
    tracer->busy = false;
}

/* The id of the stack above `frame`, or 0 if it cannot be taken. Call it between the two functions above. */
uint32_t tracer_find_stack(struct tracer *tracer, const uintptr_t *frame);

/* With stacks on, checks that they can be taken, and otherwise sets FAULT_NO_STACKS. */
void tracer_prepare(void);

/* `frame` is the frame address of the hook, which must still be running. */
void tracer_allocated(struct thread *thread, const void *block, size_t size, const uintptr_t *frame);

/* A call of a pool's function, which counts as an allocation but holds nothing. */
void tracer_pool_called(struct thread *thread, size_t size, const uintptr_t *frame);

/* A block that a pool took from the heap, which is held but does not count as an allocation. */
void tracer_pool_refilled(struct thread *thread, const void *block, size_t size, const uintptr_t *frame);

/* With live stacks, tells of every free. `id` is what sizes_take_stack gave for the block, and may be 0. */
void tracer_released(struct thread *thread, const void *block, uint32_t id, size_t size);

/* With live stacks, tells that the last free and the last allocation were one realloc. */
void tracer_mark_realloc(struct thread *thread);

/* Repairs the thread's tracer after a jump out of a signal handler, which may have interrupted it. */
void tracer_abandon(struct thread *thread);

/* Where the dynamic loader's code lies, once tracer_find_loader has run. */
extern INTERNAL struct mapping tracer_loader;
void tracer_find_loader(void);

INLINE bool tracer_is_loader(uintptr_t address)
{
    return address - tracer_loader.start < tracer_loader.end - tracer_loader.start;
}

/* In a forked child. */
void tracer_reset(void);
