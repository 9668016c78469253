/* Counts each allocation, and with COUNTALLOC_STACKS=live each free, at its site. The usual cases are inline,
 * so that the fast paths make no call. */
#pragma once

#include "count/heap_log.h"
#include "count/sizes.h"
#include "stacks/lifetimes.h"
#include "stacks/tracer.h"

/* `frame` is the frame address of the hook, which must still be running. */
void attribution_allocated(struct thread *thread, const void *block, size_t size, const uintptr_t *frame);

/* A call of a pool's function, which counts as an allocation but holds nothing. */
void attribution_pool_called(struct thread *thread, size_t size, const uintptr_t *frame);

/* A block that a pool took from the heap, which is held but does not count as an allocation. */
void attribution_pool_refilled(struct thread *thread, const void *block, size_t size, const uintptr_t *frame);

/* With live stacks, tells of every free. `id` is what sizes_take gave for the block, and may be 0. */
void attribution_released(struct thread *thread, const void *block, uint32_t id, size_t size);

/* With live stacks, tells that the last free and the last allocation were one realloc. */
void attribution_mark_realloc(struct thread *thread);

/* An event that has no tracer, such as a signal handler's, still moves the peak of the process. */
void attribution_log_without_site(struct thread *thread, int64_t bytes);

/* With live stacks: counts a block as held by a site, which may be NULL, and returns the site's id. */
INLINE uint32_t attribution_hold(struct thread *thread, struct site *site, size_t size)
{
    if (UNLIKELY(!site)) {
        heap_log_add_slowly(thread, 0, (int64_t)size, false);
        return 0;
    }
    lifetimes_allocated(site, size);
    heap_log_add(thread, site->stack, (int64_t)size);
    return site->id;
}

/* Does what attribution_allocated does, but with live stacks returns the id to keep with the block's size. */
INLINE uint32_t attribution_allocated_inline(struct thread *thread, const void *block, size_t size,
                                             const uintptr_t *frame, bool is_live)
{
    struct tracer *tracer = tracer_enter(thread);
    if (UNLIKELY(!tracer)) {
        attribution_log_without_site(thread, (int64_t)size);
        return 0;
    }
    struct site *site = tracer_find_site(tracer, thread, frame);
    uint32_t id = 0;
    if (LIKELY(site))
        site_add_allocation(site, size);
    if (is_live) {
        lifetimes_set_last(&tracer->sites, site, block);
        id = attribution_hold(thread, site, size);
    }
    tracer_leave(tracer);
    return id;
}

/* Does what attribution_released does, for the usual block: one from this thread, in the windows that are
 * open now.
 */
INLINE void attribution_released_inline(struct thread *thread, struct block_info old)
{
    struct site *origin = sites_by_id(old.site);
    struct tracer *tracer = thread->tracer;
    if (UNLIKELY(!origin || !tracer || tracer->busy ||
                 !sites_is_current(&tracer->sites, thread, origin->context))) {
        attribution_released(thread, old.block, old.site, old.size);
        return;
    }
    tracer_mark_busy(tracer);
    STORE_RELEASE(origin->freed_bytes, origin->freed_bytes + old.size);
    lifetimes_freed_by_own_thread(&tracer->sites, origin, old.block, old.size);
    heap_log_add(thread, origin->stack, -(int64_t)old.size);
    tracer_leave(tracer);
}
