/* The general path, on which any of the allocator's hooks can count an event. */
#pragma once

#include "count/peak.h"
#include "count/sizes.h"
#include "process/at_exit.h"
#include "process/startup.h"
#include "runtime/config.h"
#include "stacks/attribution.h"
#include "suites/bookkeeping.h"
#include "waste/endings.h"
#include "waste/waste.h"

#define FRAME ((const uintptr_t *)__builtin_frame_address(0))

/* Forgets a block, before the real free or realloc. */
INLINE struct block_info event_forget_block(const void *block)
{
    const struct block_info old = sizes_take(block);
    if (UNLIKELY(config.waste))
        waste_forget(tls.thread, block, old.size);
    return old;
}

/* Undoes `event_forget_block`, after a realloc has failed. */
INLINE void event_restore_block(struct block_info old)
{
    sizes_put(old.block, old.size);
    if (old.site)
        sizes_add_site(old.block, old.site);
    if (config.waste)
        waste_restore(tls.thread, old.block);
}

/* Counts a free after which the block may no longer be readable. */
INLINE void event_count_free(struct thread *thread, struct block_info old)
{
    if (UNLIKELY(tls.outside_tests))
        bookkeeping_before_event(thread, old.block, true);
    counters_add_free(thread->current, old.size);
    if (UNLIKELY(config.peak))
        peak_add(-(int64_t)old.size, thread->current == thread->paused);
    if (UNLIKELY(config.stacks == STACKS_LIVE))
        attribution_released(thread, old.block, old.site, old.size);
    if (UNLIKELY(tls.outside_tests))
        bookkeeping_after_event(thread);
}

/* Counts a free. Call it before the real one. */
INLINE void event_freed(struct thread *thread, struct block_info old)
{
    event_count_free(thread, old);
    if (UNLIKELY(config.waste))
        waste_freed(thread, old.block);
}

/* Counts a block that a pool has taken from the heap. A failure is left to the pool's own call. */
INLINE void event_refilled(struct thread *thread, const void *block, size_t size, const uintptr_t *frame)
{
    if (!block)
        return;
    sizes_put(block, size);
    counters_add_refill(thread->current, size);
    if (config.peak)
        peak_add((int64_t)size, thread->current == thread->paused);
    if (config.stacks != STACKS_OFF)
        attribution_pool_refilled(thread, block, size, frame);
    if (config.waste)
        waste_allocated(thread, block, size);
}

/* Counts a block, or a failure if it is NULL. */
INLINE void event_allocated(struct thread *thread, const void *block, size_t size, const uintptr_t *frame)
{
    if (UNLIKELY(tls.mode & MODE_POOL)) {
        event_refilled(thread, block, size, frame);
        return;
    }
    if (UNLIKELY(!block)) {
        STORE_RELEASE(thread->current->failed, thread->current->failed + 1);
        return;
    }
    if (UNLIKELY(tls.outside_tests))
        bookkeeping_before_event(thread, block, false);
    struct counters *counters = thread->current;
    sizes_put(block, size);
    counters_add_allocation(counters, size);
    if (UNLIKELY(config.peak))
        peak_add((int64_t)size, counters == thread->paused);
    if (config.stacks != STACKS_OFF) {
        attribution_allocated(thread, block, size, frame);
        if (UNLIKELY(config.waste))
            waste_allocated(thread, block, size);
    }
    if (UNLIKELY(tls.outside_tests))
        bookkeeping_after_event(thread);
}

/* Tells that a block which was just counted comes from a call that promises nothing about its contents.
 * `block` is its address, or NULL. */
INLINE void event_uninitialised(struct thread *thread, void *block)
{
    if (UNLIKELY(config.waste))
        waste_uninitialised(thread, block, 0);
}

/* Tells that a block which was just counted holds a copy, as strdup's does. `block` may be NULL. */
INLINE void event_copied(const void *block, const void *source, size_t length)
{
    if (UNLIKELY(config.waste) && waste_is_in_newest(block))
        waste_copied(block, source, length);
}

/* Counts a realloc that gave `block`. If that is NULL, it has failed, or has freed `old` for a size of 0. */
INLINE void event_reallocated(struct thread *thread, struct block_info old, const void *block, size_t size,
                              const uintptr_t *frame)
{
    if (block || size == 0)
        event_count_free(thread, old);
    else
        event_restore_block(old);
    const bool replaced = block && !(tls.mode & MODE_POOL);
    if (replaced && UNLIKELY(tls.outside_tests))
        bookkeeping_before_event(thread, NULL, false);
    if (replaced)
        STORE_RELEASE(thread->current->reallocs, thread->current->reallocs + 1);
    if (replaced && UNLIKELY(tls.outside_tests))
        bookkeeping_after_event(thread);
    if (block || size > 0)
        event_allocated(thread, block, size, frame);
    if (UNLIKELY(config.stacks == STACKS_LIVE) && replaced)
        attribution_mark_realloc(thread);
    if (UNLIKELY(config.waste))
        waste_reallocated(thread, old.block, block);
}

/* Ends every hook that took the general path. */
INLINE void event_done(void)
{
    if (UNLIKELY(tls.mode == MODE_AFTER_EXIT))
        at_exit_write_again();
}

/* The thread to count a request on, or NULL if it is part of another call, or cannot be counted. */
INLINE struct thread *event_thread(size_t size)
{
    if (UNLIKELY(tls.mode) &&
        (tls.mode & MODE_NESTED || (tls.mode & MODE_FORWARDED && size >= tls.forwarded_size)))
        return NULL;
    return current_thread();
}

/* The size of an array, or one that no allocator can give. */
INLINE size_t event_array_size(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

typedef void *forwarded(uintptr_t, uintptr_t, uintptr_t);

/* Calls a function that allocates `size` bytes, and counts only a throw from it. Requests of `size` or more
 * are the call's own. Smaller ones, from a new-handler or for an exception, count. Defined in forward.c. */
void *event_call_forwarded(forwarded *function, uintptr_t first, uintptr_t second, uintptr_t third,
                           size_t size);

/* Calls a function of another library that allocates `size` bytes, with malloc or without, and counts that as
 * one call. It may throw. Defined in forward.c. */
void *event_forward(void *function, uintptr_t first, uintptr_t second, uintptr_t third, size_t size);

/* The allocation behind operator new: NULL is not counted as a failure. `alignment` may be 0. In malloc.c. */
void *event_try_allocate(size_t alignment, size_t size);

/* free, by a name that the program cannot have replaced. In malloc.c. */
void event_free(void *block);
