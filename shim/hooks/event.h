/* How the allocator's hooks count: a quick way for glibc with nothing else turned on, and a general way. */
#pragma once

#include "base/config.h"
#include "count/peak.h"
#include "count/sizes.h"
#include "life/end.h"
#include "life/life.h"
#include "stacks/tracer.h"

#define FRAME ((const uintptr_t *)__builtin_frame_address(0))

/* Counts a block the quick way. Returns false, having done nothing, if it has to go the general way. */
INLINE bool quick_allocated(struct counters *counters, const void *block, size_t size)
{
    uint16_t *cell;
    if (UNLIKELY(!block || !sizes_quick_cell(block, &cell)))
        return false;
    *cell = (uint16_t)(size + 1);
    counters_add_allocation(counters, size);
    return true;
}

/* Finds a block's cell and size the quick way, if it can be. */
INLINE bool quick_known(const struct counters *counters, const void *block, uint16_t **cell, size_t *size)
{
    if (UNLIKELY(!sizes_quick_cell(block, cell)))
        return false;
    /* An empty cell, which is also what NULL has, wraps round to the largest size of all. */
    *size = (size_t) * *cell - 1;
    return LIKELY(*size < counters->quick_limit);
}

INLINE bool quick_freed(struct counters *counters, const void *block)
{
    uint16_t *cell;
    size_t size;
    if (!quick_known(counters, block, &cell, &size))
        return false;
    *cell = 0;
    counters_add_free(counters, size);
    return true;
}

/* What was known of a block. */
struct held {
    size_t size;
    uint32_t stack;
};

/* Forgets a block, before the real free. */
INLINE struct held event_release(const void *block)
{
    return (struct held){sizes_take(block), config.stacks == STACKS_LIVE ? sizes_take_stack(block) : 0};
}

INLINE void event_freed(struct thread *thread, struct held held)
{
    counters_add_free(thread->current, held.size);
    if (UNLIKELY(config.peak))
        peak_add(-(int64_t)held.size, thread->current == thread->paused);
    if (UNLIKELY(held.stack))
        tracer_freed(thread, held.stack, held.size);
}

/* Counts a block, or a failure if it is NULL. */
INLINE void event_allocated(struct thread *thread, const void *block, size_t size, const uintptr_t *frame)
{
    struct counters *counters = thread->current;
    if (UNLIKELY(!block)) {
        PUBLISH(counters->failed, counters->failed + 1);
        return;
    }
    sizes_put(block, size);
    counters_add_allocation(counters, size);
    if (UNLIKELY(config.peak))
        peak_add((int64_t)size, counters == thread->paused);
    if (config.stacks != STACKS_OFF)
        tracer_allocated(thread, block, size, frame);
}

/* Ends every hook that went the general way. */
INLINE void event_done(void)
{
    if (UNLIKELY(here.mode == MODE_LATE))
        end_again();
}

/* The thread to count a request on, or NULL if it is part of another call, or cannot be counted. */
INLINE struct thread *event_thread(size_t size)
{
    if (UNLIKELY(here.mode) &&
        (here.mode & MODE_NESTED || (here.mode & MODE_FORWARDED && size >= here.forwarded_size)))
        return NULL;
    return life_thread();
}

/* Calls a function of another library that allocates `size` bytes, with malloc or without, and counts that as
 * one call. It may throw. Defined in forward.c. */
void *event_forward(void *function, uintptr_t first, uintptr_t second, uintptr_t third, size_t size);

/* The allocation behind operator new: NULL is not counted as a failure. `alignment` may be 0. In malloc.c. */
void *event_try_allocate(size_t alignment, size_t size);

/* free, by a name that the program cannot have replaced. In malloc.c. */
void event_free(void *block);
