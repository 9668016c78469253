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

struct cached_walk {
    uint32_t stack; /* its id */
    uint32_t count;
    const struct window_context
        *context; /* the windows that were open at its last use, and the site for them */
    struct site *site;
    struct stack_word words[];
};

struct walk_cache {
    struct table walks; /* keyed by frame and return address, or by a differing word and its value */
    struct walk_cache_chunk *first, *chunk;
    size_t used;     /* of the chunk */
    size_t repeated; /* bytes of walks that were made again since the last chunk was added */
    uint32_t epoch;
};

/* Where a lookup failed, which is where the new entry will be attached. */
struct walk_cache_miss {
    uintptr_t a, b; /* the key that had no cached walk */
    size_t matched; /* the number of words that were compared on the way */
};

/* `start` and `return_address` say where the walk starts: the rest of it follows from the words it reads. */
INLINE struct cached_walk *walk_cache_find(const struct walk_cache *cache, uintptr_t start,
                                           uintptr_t return_address, struct walk_cache_miss *miss)
{
    *miss = (struct walk_cache_miss){start, return_address, 0};
    for (struct cached_walk *cached; (cached = table_find(&cache->walks, miss->a, miss->b));) {
        const struct stack_word *word = cached->words;
        /* A slot is read only once all before it have matched, so it is part of the live stack.
         * Each list ends with a sentinel that never matches. */
#pragma GCC unroll 4
        while (*word->slot == word->value)
            word++;
        const size_t matched = (size_t)(word - cached->words);
        if (matched == cached->count)
            return cached;
        *miss = (struct walk_cache_miss){(uintptr_t)word, *word->slot, miss->matched + matched + 1};
    }
    return NULL;
}

/* Remembers the walk that followed a miss. If the cache is full, clears it and returns NULL. */
struct cached_walk *walk_cache_add(struct walk_cache *cache, const struct walk_cache_miss *miss,
                                   const struct walk *walk, uint32_t stack);

/* Records that the walk which was just added had been evicted earlier. Enough of these let the cache grow. */
void walk_cache_note_repeat(struct walk_cache *cache, const struct cached_walk *cached);

void walk_cache_clear(struct walk_cache *cache);
