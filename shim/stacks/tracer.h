/* Finds the stack and the site of a call of the allocator, with each thread's own caches. */
#pragma once

#include "base/memory.h"
#include "stacks/sites.h"
#include "stacks/walk_cache.h"

struct tracer {
    bool busy; /* guards against re-entry from a signal handler that allocates */
    struct sites sites;
    struct walk_cache cache;
    struct walk walk;
};

INLINE void tracer_mark_busy(struct tracer *tracer)
{
    tracer->busy = true;
    SIGNAL_FENCE();
}

/* The thread's tracer, marked busy, or NULL if this event must go without a site. */
INLINE struct tracer *tracer_enter(struct thread *thread)
{
    if (UNLIKELY(!thread->tracer))
        STORE_RELEASE(thread->tracer, pages_map(sizeof *thread->tracer));
    struct tracer *tracer = thread->tracer;
    if (UNLIKELY(!tracer || tracer->busy))
        return NULL;
    tracer_mark_busy(tracer);
    return tracer;
}

INLINE void tracer_leave(struct tracer *tracer)
{
    SIGNAL_FENCE();
    tracer->busy = false;
}

/* What the cache has for the walk from `frame`, or NULL. */
INLINE struct cached_walk *tracer_find_in_cache(struct tracer *tracer, const uintptr_t *frame)
{
    struct walk_cache_miss unused;
    return FRAME_ADDRESS_GIVES_SP && LIKELY(tracer->cache.epoch == LOAD_ACQUIRE(frames_epoch))
               ? walk_cache_find(&tracer->cache, (uintptr_t)frame, frame[1], &unused)
               : NULL;
}

/* `cached` is what tracer_find_in_cache gave. */
struct site *tracer_find_site_slowly(struct thread *thread, const uintptr_t *frame,
                                     struct cached_walk *cached);

/* Call it while the tracer is busy. NULL if memory ran out, or stacks cannot be taken. */
INLINE struct site *tracer_find_site(struct tracer *tracer, struct thread *thread, const uintptr_t *frame)
{
    struct cached_walk *cached = tracer_find_in_cache(tracer, frame);
    return LIKELY(cached && sites_is_current(&tracer->sites, thread, cached->context))
               ? cached->site
               : tracer_find_site_slowly(thread, frame, cached);
}

/* The id of the stack above `frame`, or 0 if it cannot be taken. Call it while the tracer is busy. */
uint32_t tracer_find_stack(struct tracer *tracer, const uintptr_t *frame);

/* With stacks on, checks that they can be taken, and otherwise sets FAULT_NO_STACKS. */
void tracer_prepare(void);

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
