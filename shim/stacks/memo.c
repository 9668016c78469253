#include "stacks/memo.h"

#include "base/memory.h"

#include <string.h>

/* Chunks double from the first size to the last, which caps a thread's memo at 32 MB. */
enum { FIRST_CHUNK = 64 << 10, LAST_CHUNK = 16 << 20 };

struct memo_chunk {
    struct memo_chunk *next;
    size_t size;
};

_Static_assert(sizeof(struct memo_chunk) + sizeof(struct trail) + sizeof((struct walk *)0)->readings +
                       sizeof(struct reading) <=
                   FIRST_CHUNK,
               "the deepest walk must fit a chunk: raise FIRST_CHUNK");

static bool advance(struct memo *memo)
{
    struct memo_chunk **link = memo->chunk ? &memo->chunk->next : &memo->first;
    const size_t size = memo->chunk ? 2 * memo->chunk->size : FIRST_CHUNK;
    if (!*link && size <= LAST_CHUNK && (*link = pages_map(size)))
        (*link)->size = size;
    memo->chunk = *link;
    memo->used = sizeof **link;
    return *link;
}

struct trail *memo_add(struct memo *memo, const struct memo_miss *miss, const struct walk *walk,
                       uint32_t stack)
{
    static const uintptr_t zero;
    if (miss->matched > walk->reading_count)
        return NULL;
    const size_t count = walk->reading_count - miss->matched;
    const size_t size = sizeof(struct trail) + (count + 1) * sizeof(struct reading);
    if ((!memo->chunk || memo->used + size > memo->chunk->size) && !advance(memo)) {
        memo_clear(memo);
        return NULL;
    }
    struct trail *trail = (struct trail *)((char *)memo->chunk + memo->used);
    memo->used += size;
    *trail = (struct trail){.stack = stack, .count = (uint32_t)count};
    memcpy(trail->readings, walk->readings + miss->matched, count * sizeof(struct reading));
    trail->readings[count] = (struct reading){&zero, 1};
    return table_put(&memo->trails, miss->a, miss->b, trail) ? trail : NULL;
}

void memo_clear(struct memo *memo)
{
    table_clear(&memo->trails);
    memo->chunk = NULL;
}
