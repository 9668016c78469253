/* Bump-allocates cached walks in chunks, and evicts them all when the chunks are full. Most walks are made
 * only once or twice, and a small cache is quicker to search. So past a certain size, the cache grows only
 * when many evicted walks have had to be made again. */
#include "stacks/walk_cache.h"

#include "base/memory.h"

#include <string.h>

/* Chunks double from the first size to the last, which caps a thread's cache at 32 MB. */
enum { FIRST_CHUNK = 64 << 10, LAST_CHUNK = 16 << 20 };

/* A chunk larger than LAST_FREE_CHUNK is added only when the evicted walks that were made again add up to
 * REPEATS_FOR_A_CHUNK times its size. */
enum { LAST_FREE_CHUNK = 128 << 10, REPEATS_FOR_A_CHUNK = 8 };

struct walk_cache_chunk {
    struct walk_cache_chunk *next;
    size_t size;
};

_Static_assert(sizeof(struct walk_cache_chunk) + sizeof(struct cached_walk) +
                       sizeof((struct walk *)0)->words + sizeof(struct stack_word) <=
                   FIRST_CHUNK,
               "the deepest walk must fit a chunk: raise FIRST_CHUNK");

const uintptr_t walk_cache_sentinel = 0;

/* The extra word is the sentinel. */
static size_t size_for(size_t word_count)
{
    return sizeof(struct cached_walk) + (word_count + 1) * sizeof(struct stack_word);
}

static bool advance(struct walk_cache *cache)
{
    struct walk_cache_chunk **link = cache->chunk ? &cache->chunk->next : &cache->first;
    const size_t size = cache->chunk ? 2 * cache->chunk->size : FIRST_CHUNK;
    const bool is_due = size <= LAST_FREE_CHUNK || cache->repeated >= REPEATS_FOR_A_CHUNK * size;
    if (!*link && size <= LAST_CHUNK && is_due && (*link = pages_map(size))) {
        (*link)->size = size;
        cache->repeated = 0;
    }
    cache->chunk = *link;
    cache->used = sizeof **link;
    return *link;
}

struct cached_walk *walk_cache_add(struct walk_cache *cache, const struct walk_cache_miss *miss,
                                   const struct walk *walk, uint32_t stack)
{
    if (miss->matched > walk->word_count)
        return NULL;
    const size_t count = walk->word_count - miss->matched;
    const size_t size = size_for(count);
    if ((!cache->chunk || cache->used + size > cache->chunk->size) && !advance(cache)) {
        walk_cache_clear(cache);
        return NULL;
    }
    struct cached_walk *cached = (struct cached_walk *)((char *)cache->chunk + cache->used);
    cache->used += size;
    *cached = (struct cached_walk){.key = miss->key, .stack = stack, .count = (uint32_t)count};
    memcpy(cached->words, walk->words + miss->matched, count * sizeof(struct stack_word));
    cached->words[count] = (struct stack_word){&walk_cache_sentinel, 1};
    return table_set(&cache->walks, &walk_cache_layout, miss->key, (uintptr_t)cached) ? cached : NULL;
}

void walk_cache_note_repeat(struct walk_cache *cache, const struct cached_walk *cached)
{
    cache->repeated += size_for(cached->count);
}

void walk_cache_clear(struct walk_cache *cache)
{
    table_clear(&cache->walks, &walk_cache_layout);
    memset(cache->recent, 0, sizeof cache->recent);
    cache->chunk = NULL;
}
