/* The entry points of waste/, for COUNTALLOC_STACKS=waste, but for those of waste/endings.h. Each acts for
 * the calling thread. A `key` is a block as count/sizes.h knows it, which for a second allocator is not its
 * address. */
#pragma once

#include "waste/state.h"

/* Call it after the tracer has been told of the block. */
void waste_allocated(struct thread *thread, const void *key, size_t size);

/* Tells that the block which was just allocated holds nothing from the offset `from` on, and fills it. */
void waste_uninitialised(struct thread *thread, void *block, size_t from);

/* Does what the two above do, more quickly, for a block of glibc's. */
void waste_allocated_by_glibc(struct thread *thread, void *start, size_t size, size_t from);

/* Whether an address is in the thread's newest block. This is the whole cost of most calls of memcpy. */
INLINE bool waste_is_in_newest(const void *address)
{
    const struct waste_thread *state = tls.thread ? tls.thread->waste : NULL;
    const struct block *newest = state ? state->newest : NULL;
    return newest && (uintptr_t)address - (uintptr_t)newest->start < block_size(newest);
}

/* Tells of bytes that have just been copied into the thread's newest block. */
void waste_copied(const void *destination, const void *source, size_t length);

/* Tells that a range of addresses is about to become unreadable. */
void waste_protected(const void *start, size_t length);

/* From now on, a thread that allocates or frees waits for the lock first, and no free is counted. Under the
 * lock. Returns false if it has been called before. */
bool waste_stop(void);

/* In a forked child. */
void waste_reset(void);
