/* What waste/waste.h and waste/endings.h share: each thread's state, and the meaning of a key. */
#pragma once

#include "base/memory.h"
#include "count/sizes.h"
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

/* Set by waste_stop. */
extern INTERNAL bool waste_is_stopped;

/* NULL if memory ran out. */
INLINE struct waste_thread *state_of(struct thread *thread)
{
    if (UNLIKELY(!thread->waste))
        STORE_RELEASE(thread->waste, arena_alloc(sizeof *thread->waste));
    return thread->waste;
}

/* A key is a block's address. If another block may share its cell, the key also has a layer in its top four
 * bits, as sizes_in_layer puts it there. */
INLINE const char *address_of(const void *key)
{
    return (const char *)sizes_in_layer((uintptr_t)key, (uintptr_t)key >> 60);
}

INLINE bool is_dense(const void *key)
{
    return sizes_place_mask | (uintptr_t)key >> 60;
}

INLINE uint32_t stack_of(const struct block *block)
{
    const struct site *site = sites_by_id(block->site);
    return site ? site->stack : 0;
}
