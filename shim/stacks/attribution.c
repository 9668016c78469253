/* The general forms, and the rarer events. */
#include "stacks/attribution.h"

COLD void attribution_log_without_site(struct thread *thread, int64_t bytes)
{
    if (config.stacks == STACKS_LIVE)
        heap_log_add_slowly(thread, 0, bytes, true);
}

void attribution_allocated(struct thread *thread, const void *block, size_t size, const uintptr_t *frame)
{
    const uint32_t id =
        attribution_allocated_inline(thread, block, size, frame, config.stacks == STACKS_LIVE);
    if (id)
        sizes_add_site(block, id);
}

void attribution_pool_called(struct thread *thread, size_t size, const uintptr_t *frame)
{
    struct tracer *tracer = tracer_enter(thread);
    if (!tracer)
        return;
    struct site *site = tracer_find_site(tracer, thread, frame);
    if (site)
        site_add_allocation(site, size);
    if (site && config.stacks == STACKS_LIVE) {
        lifetimes_set_last(&tracer->sites, NULL, NULL);
        STORE_RELEASE(site->freed_bytes, site->freed_bytes + size);
    }
    tracer_leave(tracer);
}

void attribution_pool_refilled(struct thread *thread, const void *block, size_t size, const uintptr_t *frame)
{
    struct tracer *tracer = config.stacks == STACKS_LIVE ? tracer_enter(thread) : NULL;
    if (!tracer) {
        attribution_log_without_site(thread, (int64_t)size);
        return;
    }
    struct site *site = tracer_find_site(tracer, thread, frame);
    if (site)
        STORE_RELEASE(site->freed_bytes, site->freed_bytes - size);
    lifetimes_set_last(&tracer->sites, NULL, NULL);
    sizes_add_site(block, attribution_hold(thread, site, size));
    tracer_leave(tracer);
}

/* A free lowers the net of the windows that are open now, under the stack that allocated the block. */
INLINE void count_freed_bytes(struct tracer *tracer, struct thread *thread, struct site *origin, size_t size)
{
    struct window_context *context = sites_context(&tracer->sites, thread);
    struct site *site = origin;
    if (UNLIKELY(origin->context != context))
        site = context ? sites_find(&tracer->sites, context, origin->stack) : NULL;
    if (LIKELY(site))
        STORE_RELEASE(site->freed_bytes, site->freed_bytes + size);
}

void attribution_released(struct thread *thread, const void *block, uint32_t id, size_t size)
{
    struct site *origin = sites_by_id(id);
    struct tracer *tracer = tracer_enter(thread);
    if (UNLIKELY(!tracer)) {
        attribution_log_without_site(thread, -(int64_t)size);
        return;
    }
    heap_log_add(thread, origin ? origin->stack : 0, -(int64_t)size);
    tracer->sites.last_temporary = NULL;
    if (LIKELY(origin)) {
        count_freed_bytes(tracer, thread, origin, size);
        if (origin->context->owner == &tracer->sites)
            lifetimes_freed_by_own_thread(&tracer->sites, origin, block, size);
        else
            lifetimes_freed_by_another_thread(origin, block, size);
    }
    tracer_leave(tracer);
}

void attribution_mark_realloc(struct thread *thread)
{
    struct tracer *tracer = tracer_enter(thread);
    if (UNLIKELY(!tracer))
        return;
    lifetimes_reallocated(&tracer->sites);
    tracer_leave(tracer);
}
