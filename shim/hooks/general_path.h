/* The general path for the C allocator's calls, which handles every case. The fast paths fall back on it,
 * before or after they have called the allocator. */
#pragma once

#include "count/sizes.h"
#include "runtime/next.h"

enum call { MALLOC, CALLOC, ALIGNED_ALLOC, MEMALIGN, POSIX_MEMALIGN, VALLOC, PVALLOC, NEW };

/* `error` is for posix_memalign, and may be NULL otherwise. */
INLINE void *call_next(enum call call, size_t alignment, size_t size, int *error)
{
    void *block = NULL;
    switch (call) {
    case MALLOC:
        return next.malloc(size);
    case CALLOC:
        return next.calloc(1, size);
    case ALIGNED_ALLOC:
        return next.aligned_alloc(alignment, size);
    case MEMALIGN:
        return next.memalign(alignment, size);
    case POSIX_MEMALIGN:
        *error = next.posix_memalign(&block, alignment, size);
        return block;
    case VALLOC:
        return next.valloc(size);
    case PVALLOC:
        return next.pvalloc(size);
    case NEW:
        /* What the C++ runtime would ask for, so that the heap is laid out as it is natively. */
        size += size == 0;
        if (!alignment)
            return next.malloc(size);
        return size + alignment > size ? next.aligned_alloc(alignment, (size + alignment - 1) & -alignment)
                                       : NULL;
    }
    return NULL;
}

void *general_allocate(enum call call, size_t alignment, size_t size, int *error);

/* A fast path has called the allocator, but could not count the result. */
void *general_finish_allocation(enum call call, void *block, size_t size);

void general_release(void *block, const void *caller);

void *general_reallocate(void *old, size_t size);

/* Counts a realloc of `old`, which has been forgotten, and which gave `block`. */
void *general_finish_reallocation(struct block_info old, size_t kept, void *block, size_t size);
