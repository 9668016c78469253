/* The entry points of waste/, for COUNTALLOC_STACKS=waste. Each acts for the calling thread. A `key` is a
 * block as count/sizes.h knows it, which for a second allocator is not its address. */
#pragma once

#include "count/threads.h"
#include "waste/blocks.h"
#include "waste/tally.h"

enum { WASTE_RECENT_BLOCKS = 64 };

struct waste_thread {
    struct block *newest; /* the last block that the thread allocated, which may have been freed; or NULL */
    struct block *ending; /* the block that is being freed or reallocated, or NULL */
    bool is_between;      /* a live block may be neither in the index nor `ending` */
    size_t frees_in_a_row;
    uint32_t last_site, last_serial; /* of the block that it freed last, if that had a copy */
    struct record_pool blocks, copies;
    struct tally tally;

    /* The last block from each call of the allocator in the code, hashed by the id of that call's frame. */
    struct recent_block {
        const struct block *block;
        uint32_t generation, frame;
    } recent[WASTE_RECENT_BLOCKS];
};

/* Call it after the tracer has been told of the block. */
void waste_allocated(struct thread *thread, const void *key, size_t size);

/* Tells that the block which was just allocated holds nothing from the offset `from` on, and fills it. */
void waste_uninitialised(struct thread *thread, void *block, size_t from);

/* Does what the two above do, more quickly, for a block of glibc's. */
void waste_allocated_by_glibc(struct thread *thread, void *start, size_t size, size_t from);

/* Call it before the real free or realloc, and then one of the next three. */
void waste_forget(struct thread *thread, const void *key, size_t size);

/* Call it before the real free, because it reads the block. */
void waste_freed(struct thread *thread, const void *key);

/* Call it after waste_allocated for the new block, or with a NULL `block` if there is none. */
void waste_reallocated(struct thread *thread, const void *old_key, const void *block);

/* The realloc has failed, and the block lives on. */
void waste_restore(struct thread *thread, const void *key);

/* Does what waste_forget and waste_freed do, more quickly, for a block of glibc's. `frame` is the hook's
 * frame address. */
void waste_freed_by_glibc(struct thread *thread, const void *start, size_t size, uint32_t site,
                          const uintptr_t *frame);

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
