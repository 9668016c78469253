/* Finds the site of each allocation, from a cached walk where there is one. */
#include "stacks/tracer.h"

#include "count/heap_log.h"
#include "runtime/config.h"
#include "stacks/known_walk.h"
#include "stacks/stack_ids.h"

#include <link.h>

/* In place of a stack's id: the walk from the hook's frame came to a frame that needs more registers. */
#define STACK_NEEDS_REGISTERS UINT32_MAX

struct mapping tracer_loader;

void tracer_find_loader(void)
{
    modules_find_mapping(_r_debug.r_brk, &tracer_loader);
}

void tracer_prepare(void)
{
    if (config.stacks != STACKS_OFF)
        known_walk_passes();
}

/* Adds the walk that was just made to the cache. If it cannot be kept there, fills in `uncached`. */
static struct cached_walk *remember(struct tracer *tracer, const struct walk_cache_miss *miss, uint32_t stack,
                                    struct cached_walk *uncached)
{
    *uncached = (struct cached_walk){.stack = stack};
    struct cached_walk *cached =
        stack && tracer->walk.repeatable ? walk_cache_add(&tracer->cache, miss, &tracer->walk, stack) : NULL;
    return cached ? cached : uncached;
}

static struct cached_walk *find_from_frame(struct tracer *tracer, const uintptr_t *frame,
                                           struct cached_walk *uncached)
{
    struct walk_cache_miss miss;
    struct cached_walk *cached = walk_cache_find(&tracer->cache, (uintptr_t)frame, frame[1], &miss);
    if (cached)
        return cached;
    const enum walk_outcome outcome = walk_from_frame(&tracer->walk, frame, WALK_DEPTH_LIMIT);
    return remember(tracer, &miss,
                    outcome == WALK_LACKS_REGISTER ? STACK_NEEDS_REGISTERS
                                                   : walk_stack(&tracer->walk, outcome),
                    uncached);
}

/* This walk starts here, and passes through the shim's own frames to learn where each register is saved. */
static NOINLINE struct cached_walk *find_from_registers(struct tracer *tracer, const uintptr_t *frame,
                                                        struct cached_walk *uncached)
{
    struct walk *walk = &tracer->walk;
    cpu_capture(&walk->captured);
    /* Adding 1 keeps this key apart from those of find_from_frame, which are aligned frame addresses. */
    struct walk_cache_miss miss;
    struct cached_walk *cached =
        walk_cache_find(&tracer->cache, walk->captured.at[REGISTER_SP] + 1, frame[1], &miss);
    if (cached)
        return cached;
    return remember(tracer, &miss, walk_stack(walk, walk_from_registers(walk, WALK_DEPTH_LIMIT)), uncached);
}

/* `cached` is what tracer_find_in_cache gave. */
INLINE struct cached_walk *find_walk(struct tracer *tracer, const uintptr_t *frame,
                                     struct cached_walk *cached, struct cached_walk *uncached)
{
    const uint32_t epoch = LOAD_ACQUIRE(frames_epoch);
    if (UNLIKELY(tracer->cache.epoch != epoch)) {
        walk_cache_clear(&tracer->cache);
        tracer->cache.epoch = epoch;
        cached = NULL;
    }
    if (!cached && FRAME_ADDRESS_GIVES_SP)
        cached = find_from_frame(tracer, frame, uncached);
    return !cached || cached->stack == STACK_NEEDS_REGISTERS ? find_from_registers(tracer, frame, uncached)
                                                             : cached;
}

NOINLINE struct site *tracer_find_site_slowly(struct thread *thread, const uintptr_t *frame,
                                              struct cached_walk *cached)
{
    struct tracer *tracer = thread->tracer;
    struct window_context *context = sites_context(&tracer->sites, thread);
    if (!context || (!cached && !known_walk_passes()))
        return NULL;
    struct cached_walk uncached;
    cached = find_walk(tracer, frame, cached, &uncached);
    if (cached->context != context) {
        cached->site = cached->stack ? sites_find(&tracer->sites, context, cached->stack) : NULL;
        if (!cached->context && cached->site && cached->site->allocated[CALLS] > 0)
            walk_cache_note_repeat(&tracer->cache, cached);
        cached->context = context;
    }
    return cached->site;
}

uint32_t tracer_find_stack(struct tracer *tracer, const uintptr_t *frame)
{
    struct cached_walk *cached = tracer_find_in_cache(tracer, frame), uncached;
    if (LIKELY(cached && cached->stack != STACK_NEEDS_REGISTERS))
        return cached->stack;
    if (!known_walk_passes())
        return 0;
    const uint32_t known_stacks = stack_ids_count();
    const size_t used = tracer->cache.used;
    cached = find_walk(tracer, frame, cached, &uncached);
    if (tracer->cache.used != used && cached->stack <= known_stacks)
        walk_cache_note_repeat(&tracer->cache, cached);
    return cached->stack;
}

void tracer_abandon(struct thread *thread)
{
    struct tracer *tracer = thread->tracer;
    if (!tracer || !tracer->busy)
        return;
    walk_cache_clear(&tracer->cache);
    tracer->walk.path_length = 0;
    thread->context = NULL;
    tracer_leave(tracer);
}

void tracer_reset(void)
{
    frames_reset();
    stack_ids_reset();
    sites_reset();
    heap_log_reset();
}
