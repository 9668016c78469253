/* A per-thread cache of stack walks, stored as a trie with path compression.
 *
 * A walk's result depends only on where it starts and on the stack words that it reads. So an entry lists
 * those words as (address, value) pairs, and a lookup compares them with the live stack, which is much faster
 * than unwinding. At the first word that differs, the lookup continues in the entry for that word's present
 * value. */
#pragma once

#include "base/table.h"
#include "stacks/walk.h"

struct window_context;
struct site;

enum { WALK_CACHE_RECENT_BITS = 9 };

struct cached_walk {
    struct table_key key; /* the frame and return address, or a differing word and its value */
    uint32_t stack;       /* its id */
    uint32_t count;
    /* The windows that were open at its last use, and the site for them. */
    const struct window_context *context;
    struct site *site;
    struct stack_word words[]; /* and a sentinel, which never matches */
};

struct walk_cache {
    uint32_t epoch;
    struct cached_walk *recent[1 << WALK_CACHE_RECENT_BITS]; /* a direct-mapped cache in front of `walks` */
    struct table walks;
    struct walk_cache_chunk *first, *chunk;
    size_t used;     /* of the chunk */
    size_t repeated; /* bytes of walks that were made again since the last chunk was added */
};

/* Where a lookup failed, which is where the new entry will be attached. */
struct walk_cache_miss {
    struct table_key key; /* that had no cached walk */
    size_t matched;       /* the number of words that were compared on the way */
};

extern INTERNAL const uintptr_t walk_cache_sentinel;

static inline struct table_key walk_cache_key_of(const struct table *walks, uintptr_t cached)
{
    (void)walks;
    return ((const struct cached_walk *)cached)->key;
}

static const struct table_layout walk_cache_layout = {.slot_size = sizeof(struct cached_walk *),
                                                      .key_of = walk_cache_key_of};

INLINE struct cached_walk *walk_cache_get(struct walk_cache *cache, struct table_key key)
{
    struct cached_walk **recent =
        &cache->recent[(uint32_t)(key.a + 8 * key.b) * 0x9e3779b9 >> (32 - WALK_CACHE_RECENT_BITS)];
    if (UNLIKELY(!*recent || (*recent)->key.a != key.a || (*recent)->key.b != key.b))
        *recent = (struct cached_walk *)table_get(&cache->walks, &walk_cache_layout, key);
    return *recent;
}

/* A slot is read only once all before it have matched, so it is part of the live stack. */
INLINE const struct stack_word *walk_cache_first_difference(const struct stack_word *word)
{
    for (;; word += 8) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            if (UNLIKELY(*word[i].slot != word[i].value))
                return word + i;
    }
}

/* `start` and `return_address` say where the walk starts: the rest of it follows from the words it reads. */
INLINE struct cached_walk *walk_cache_find(struct walk_cache *cache, uintptr_t start,
                                           uintptr_t return_address, struct walk_cache_miss *miss)
{
    *miss = (struct walk_cache_miss){{start, return_address}, 0};
    for (struct cached_walk *cached; LIKELY(cached = walk_cache_get(cache, miss->key));) {
        const struct stack_word *word = walk_cache_first_difference(cached->words);
        if (word->slot == &walk_cache_sentinel)
            return cached;
        *miss = (struct walk_cache_miss){{(uintptr_t)word, *word->slot},
                                         miss->matched + (size_t)(word - cached->words) + 1};
    }
    return NULL;
}

/* Remembers the walk that followed a miss. If the cache is full, clears it and returns NULL. */
struct cached_walk *walk_cache_add(struct walk_cache *cache, const struct walk_cache_miss *miss,
                                   const struct walk *walk, uint32_t stack);

/* Records that the walk which was just added had been evicted earlier. Enough of these let the cache grow. */
void walk_cache_note_repeat(struct walk_cache *cache, const struct cached_walk *cached);

void walk_cache_clear(struct walk_cache *cache);
