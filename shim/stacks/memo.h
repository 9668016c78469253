/* One thread's remembered walks. A walk is a function of the words that it reads, so from the same frame it
 * is enough to compare those words, in order, with loads that do not wait for each other. The first word that
 * differs leads to another list, which holds the rest of a walk that found that value there. */
#pragma once

#include "base/table.h"
#include "stacks/walk.h"

struct context;
struct site;

struct trail {
    uint32_t stack; /* its id */
    uint32_t count;
    const struct context *context; /* the site that was last counted here, and its windows */
    struct site *site;
    struct reading readings[];
};

struct memo {
    struct table trails; /* by frame address and return address, or by a reading and its other value */
    struct memo_chunk *first, *chunk;
    size_t used; /* of the chunk */
    uint32_t epoch;
};

/* Where a search gave up. */
struct memo_miss {
    uintptr_t a, b; /* the key that had no trail */
    size_t matched; /* readings that led there */
};

INLINE struct trail *memo_find(const struct memo *memo, const uintptr_t *frame, struct memo_miss *miss)
{
    *miss = (struct memo_miss){(uintptr_t)frame, frame[1], 0};
    for (struct trail *trail; (trail = table_find(&memo->trails, miss->a, miss->b));) {
        const struct reading *reading = trail->readings;
        /* A slot is read only once all before it have matched, so it is part of the live stack.
         * A last reading that never matches ends the list. */
#pragma GCC unroll 4
        while (*reading->slot == reading->value)
            reading++;
        const size_t matched = (size_t)(reading - trail->readings);
        if (matched == trail->count)
            return trail;
        *miss = (struct memo_miss){(uintptr_t)reading, *reading->slot, miss->matched + matched + 1};
    }
    return NULL;
}

/* Remembers the walk that followed a miss. Returns NULL if there is no room, having forgotten everything. */
struct trail *memo_add(struct memo *memo, const struct memo_miss *miss, const struct walk *walk,
                       uint32_t stack);

void memo_clear(struct memo *memo);
