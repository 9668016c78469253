/* A record for each live block, and an index that finds the block that contains any address. All of it is
 * lock-free. A record is never unmapped, and only the thread that made it reuses it. */
#pragma once

#include "base/common.h"

/* Flags that any thread may set, atomically. */
enum {
    BLOCK_IS_ORIGINAL = 1, /* it has been copied, so the thread that frees the copy may read it */
    BLOCK_IS_GUARDED = 2,  /* some of it cannot be read, as after mprotect */
    BLOCK_IS_REACHED = 4,  /* by the search for leaks */
    BLOCK_USES_SLACK = 8,  /* see waste/slack.h */
};

/* What a memcpy into a new block took from another block. */
struct copy {
    struct block *original;
    uint32_t generation, stack; /* the original's, at the time */
    uint32_t offset, length;    /* in the original */
    uint32_t hash;
    uint32_t serial; /* the number of the copy's block among those of its site */
};

struct block {
    const char *start; /* NULL once it is freed */
    uint32_t size_low; /* not one bit-field, whose wide load would stall behind stores to the flags */
    uint16_t size_high;
    uint8_t flags;
    bool is_filled : 1;   /* with the pattern of waste/contents.h */
    bool is_member : 1;   /* its copy is of one member, at the same offset in both blocks */
    bool is_appended : 1; /* another memcpy into it followed its copy */
    bool is_movable : 1;
    uint32_t site;       /* its id, or 0 */
    uint32_t generation; /* how many blocks have had this record before */
    struct copy *copy;   /* or NULL */
};

INLINE size_t block_size(const struct block *block)
{
    return (size_t)block->size_high << 32 | block->size_low;
}

/* One thread's supply of records of one type. A zeroed pool is ready for use. */
struct record_pool {
    union record *free, *returned; /* the latter by other threads */
    union record *next, *end;      /* those that were never used */
    struct record_page *pages;
};

/* Records a new block. `is_dense` says that blocks may be less than 32 bytes apart. NULL if memory ran out.
 */
struct block *blocks_add(struct record_pool *pool, const char *start, size_t size, bool is_dense);

/* Takes a block out of the index, and returns it, or NULL if it is not there. It waits until no other thread
 * has the block pinned, so call it before the real free. The record stays valid until blocks_release. */
struct block *blocks_remove(const char *start, size_t size, bool is_dense);

/* Undoes blocks_remove. */
void blocks_restore(struct block *block, bool is_dense);

/* Gives back the record of a removed block, and its copy. The pools are the calling thread's, or NULL in a
 * signal handler that may have interrupted a use of them. */
void blocks_release(struct block *block, struct record_pool *blocks, struct record_pool *copies);

/* NULL if memory ran out. */
struct copy *blocks_new_copy(struct record_pool *pool);

/* The live block that contains an address, or NULL. A block of no bytes contains its start. */
struct block *blocks_find(uintptr_t address);

/* Whether a word could be a pointer to a block, live or freed. */
bool blocks_are_near(uintptr_t word);

/* Keeps the original of a copy from being freed until blocks_unpin. Returns false, with nothing to unpin, if
 * it has been freed already. */
bool blocks_pin(const struct copy *copy);
void blocks_unpin(const struct copy *copy);

/* Calls `visit` for each live block of a pool. */
void blocks_each(const struct record_pool *pool, void (*visit)(struct block *));

/* No more blocks than this are live, in this process and those that it was forked from. */
size_t blocks_upper_bound(void);

/* In a forked child. */
void blocks_reset(void);
