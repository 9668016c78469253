/* The counters that one thread raises and never lowers. A window is the difference of two snapshots. */
#pragma once

#include "base/here.h"

/* Calls and their bytes. Both change in one store, so that no snapshot has a call without its bytes. */
typedef uint64_t calls_and_bytes __attribute__((vector_size(16)));

struct counters {
    /* The hot path takes sizes below this. It is 0 in `counters_idle`, and in a forked child, where the
     * kernel wipes these pages: so one comparison sends every special case to the general path. */
    size_t quick_limit;
    int64_t high; /* the highest net since the last window boundary */
    volatile calls_and_bytes made, freed;
    uint64_t reallocs, failed;
};

_Static_assert(sizeof(struct counters) == 64,
               "the hot path touches one cache line: put what it does not need in struct thread");

/* A snapshot, or the difference of two. */
struct counts {
    uint64_t allocs, bytes, frees, freed_bytes, reallocs, failed;
};

INLINE int64_t counters_net(const struct counters *counters)
{
    const calls_and_bytes net = counters->made - counters->freed;
    return (int64_t)net[1];
}

INLINE void counters_add_allocation(struct counters *counters, size_t size)
{
    const calls_and_bytes made = counters->made + (calls_and_bytes){1, size};
    counters->made = made;
    const int64_t net = (int64_t)(made[1] - counters->freed[1]);
    if (UNLIKELY(net > counters->high))
        counters->high = net;
}

INLINE void counters_add_free(struct counters *counters, size_t size)
{
    counters->freed += (calls_and_bytes){1, size};
}

/* Any thread may take a snapshot. */
INLINE struct counts counters_snapshot(const struct counters *counters)
{
    const calls_and_bytes freed = counters->freed, made = counters->made;
    return (struct counts){
        made[0], made[1], freed[0], freed[1], OBSERVE(counters->reallocs), OBSERVE(counters->failed)};
}

INLINE struct counts counts_sum(struct counts a, struct counts b)
{
    return (struct counts){a.allocs + b.allocs,           a.bytes + b.bytes,       a.frees + b.frees,
                           a.freed_bytes + b.freed_bytes, a.reallocs + b.reallocs, a.failed + b.failed};
}

INLINE struct counts counts_since(struct counts now, struct counts then)
{
    return (struct counts){now.allocs - then.allocs,     now.bytes - then.bytes,
                           now.frees - then.frees,       now.freed_bytes - then.freed_bytes,
                           now.reallocs - then.reallocs, now.failed - then.failed};
}

INLINE int64_t counts_net(struct counts counts)
{
    return (int64_t)(counts.bytes - counts.freed_bytes);
}

INLINE bool counts_any(struct counts counts)
{
    return counts.allocs || counts.frees || counts.failed;
}

INLINE int64_t higher(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
