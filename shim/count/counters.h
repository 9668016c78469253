/* One thread's monotonic counters. A window is the difference of two snapshots. */
#pragma once

#include "runtime/tls.h"

/* A byte count and a call count in one SIMD vector. One store updates both, so that a snapshot from another
 * thread never sees a call without its bytes. */
typedef uint64_t calls_and_bytes __attribute__((vector_size(16)));
enum { BYTES, CALLS };

INLINE calls_and_bytes one_call(size_t size)
{
    /* Moving a scalar into the first lane is one instruction; building {size, 1} takes more. */
    return (calls_and_bytes){size, 0} + (calls_and_bytes){0, 1};
}

/* The code that counts a thread's calls of the allocator. Each fast path is for glibc, with nothing else
 * turned on. */
enum hook_path {
    PATH_NONE, /* in `counters_idle`, and in a forked child, where the kernel wipes the counters */
    PATH_GENERAL,
    PATH_COUNTS,
    PATH_STACKS,
    PATH_LIVE,
    PATH_WASTE,
};

struct counters {
    /* PATH_COUNTS takes sizes below this. It is otherwise 0, so that one comparison sends every other case
     * on. */
    size_t fast_limit;
    int64_t below_peak; /* how far net is below its highest since the last window boundary */
    volatile calls_and_bytes allocated, freed;
    uint64_t reallocs;
    enum hook_path path;
    uint64_t failed;
    uint64_t mapped; /* bytes of anonymous memory that the program itself asked the kernel for */
} __attribute__((aligned(64)));

_Static_assert(offsetof(struct counters, failed) <= 64,
               "the hot path touches one cache line: put what it does not need last");

/* A snapshot, or the difference of two. */
struct counts {
    uint64_t allocs, bytes, frees, freed_bytes, reallocs, failed, mapped;
};

INLINE int64_t counters_net(const struct counters *counters)
{
    return (int64_t)(counters->allocated[BYTES] - counters->freed[BYTES]);
}

INLINE int64_t counters_high(const struct counters *counters)
{
    return counters_net(counters) + counters->below_peak;
}

INLINE void counters_follow_peak(struct counters *counters, size_t allocated)
{
    counters->below_peak -= (int64_t)allocated;
    if (UNLIKELY(counters->below_peak < 0))
        STORE_RELEASE(counters->below_peak, 0);
}

INLINE void counters_add_allocation(struct counters *counters, size_t size)
{
    counters->allocated += one_call(size);
    counters_follow_peak(counters, size);
}

INLINE void counters_add_free(struct counters *counters, size_t size)
{
    counters->freed += one_call(size);
    counters->below_peak += (int64_t)size;
}

/* A call of a --pool function counts as an allocation. It takes nothing from the heap, so its bytes count as
 * freed too, and net does not change. */
INLINE void counters_add_pool_call(struct counters *counters, size_t size)
{
    counters->freed += (calls_and_bytes){size, 0};
    counters->allocated += one_call(size);
}

/* A block that a pool takes from the heap raises net, but does not count as an allocation. */
INLINE void counters_add_refill(struct counters *counters, size_t size)
{
    counters->freed -= (calls_and_bytes){size, 0};
    counters_follow_peak(counters, size);
}

INLINE void counters_add_mapped(struct counters *counters, size_t size)
{
    STORE_RELEASE(counters->mapped, counters->mapped + size);
}

/* Any thread may take a snapshot. */
INLINE struct counts counters_snapshot(const struct counters *counters)
{
    const calls_and_bytes freed = counters->freed, allocated = counters->allocated;
    return (struct counts){allocated[CALLS],
                           allocated[BYTES],
                           freed[CALLS],
                           freed[BYTES],
                           LOAD_ACQUIRE(counters->reallocs),
                           LOAD_ACQUIRE(counters->failed),
                           LOAD_ACQUIRE(counters->mapped)};
}

INLINE struct counts counts_sum(struct counts a, struct counts b)
{
    return (struct counts){
        a.allocs + b.allocs,     a.bytes + b.bytes,   a.frees + b.frees,  a.freed_bytes + b.freed_bytes,
        a.reallocs + b.reallocs, a.failed + b.failed, a.mapped + b.mapped};
}

INLINE struct counts counts_since(struct counts now, struct counts then)
{
    return (struct counts){now.allocs - then.allocs,     now.bytes - then.bytes,
                           now.frees - then.frees,       now.freed_bytes - then.freed_bytes,
                           now.reallocs - then.reallocs, now.failed - then.failed,
                           now.mapped - then.mapped};
}

INLINE int64_t counts_net(struct counts counts)
{
    return (int64_t)(counts.bytes - counts.freed_bytes);
}

INLINE bool counts_any(struct counts counts)
{
    return counts.allocs || counts.frees || counts.failed || counts.mapped;
}

INLINE int64_t higher(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
