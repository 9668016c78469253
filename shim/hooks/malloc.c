/* The C allocator's entry points. */
#include "base/fault.h"
#include "base/memory.h"
#include "hooks/event.h"
#include "process/allocator.h"
#include "runtime/next.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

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

/* Under a limit on address space, the shim's own may be what made a request fail. It then stops measuring
 * and, where no other thread can be using the shadow, gives that back. Returns whether to try again. */
static COLD bool release_address_space(size_t size)
{
    static bool done;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_AS, NULL, &limit);
    if (done || errno != ENOMEM || limit.rlim_cur == RLIM_INFINITY || size >= limit.rlim_cur)
        return false;
    done = true;
    fault_set(FAULT_MEMORY, "an allocation failed under a limit on address space");
    if (threads_only_one())
        sizes_unmap_all();
    return true;
}

static NOINLINE void *allocate_general(enum call call, size_t alignment, size_t size, int *error)
{
    if (UNLIKELY(tls.mode & MODE_PRIVATE))
        return private_alloc(alignment, size);
    struct thread *thread = event_thread(size);
    const struct mode_saved saved = mode_enter(MODE_NESTED);
    void *block = call_next(call, alignment, size, error);
    if (UNLIKELY(!block) && release_address_space(size))
        block = call_next(call, alignment, size, error);
    mode_leave(saved);
    if (LIKELY(thread && (block || call != NEW))) {
        event_allocated(thread, block, size, FRAME);
        event_uninitialised(thread, call == CALLOC ? NULL : block);
        event_done();
    }
    return block;
}

/* The fast path has called the allocator, but could not count the result. */
static NOINLINE void *finish_allocation(enum call call, void *block, size_t size)
{
    if (!block && release_address_space(size))
        return allocate_general(call, 0, size, NULL);
    if (block || call != NEW) {
        event_allocated(current_thread(), block, size, FRAME);
        event_uninitialised(tls.thread, call == CALLOC ? NULL : block);
    }
    return block;
}

/* The fast path, with a stack. */
static NOINLINE void *allocate_with_stack(size_t size, enum call call)
{
    struct counters *counters = threads_counters_for(PATH_FAST_WITH_STACKS);
    if (UNLIKELY(size >= counters->fast_limit))
        return allocate_general(call, 0, size, NULL);
    void *block = LIKELY(call == MALLOC) ? next.malloc(size) : call_next(call, 0, size, NULL);
    if (UNLIKELY(!fast_count_allocation(counters, block, size)))
        return finish_allocation(call, block, size);
    tracer_allocated(tls.thread, block, size, FRAME);
    if (UNLIKELY(config.waste)) {
        waste_allocated(tls.thread, block, size);
        waste_uninitialised(tls.thread, call == CALLOC ? NULL : block, 0);
    }
    return block;
}

INLINE void *allocate_fast(enum call call, size_t size)
{
    if (UNLIKELY(size >= tls.fast->fast_limit))
        return allocate_with_stack(size, call);
    void *block = call_next(call, 0, size, NULL);
    return LIKELY(fast_count_allocation(tls.fast, block, size)) ? block
                                                                : finish_allocation(call, block, size);
}

static NOINLINE void release(void *block, const void *caller)
{
    if (private_owns(block))
        return;
    struct thread *thread = tls.mode & (MODE_PRIVATE | MODE_NESTED) ? NULL : current_thread();
    /* While dlsym is still looking up the real free, there is none to call, and the block is leaked. */
    if (UNLIKELY(!next.free))
        return;
    if (config.stacks != STACKS_OFF && thread && UNLIKELY(tracer_is_loader((uintptr_t)caller)))
        frames_loader_freed(block);
    if (LIKELY(thread))
        event_freed(thread, event_forget_block(block));
    const struct mode_saved saved = mode_enter(MODE_NESTED);
    next.free(block);
    mode_leave(saved);
    event_done();
}

/* The block's record is looked up first, so that the tracer's work overlaps that cache miss. */
static NOINLINE void release_with_waste(void *block, size_t size)
{
    waste_forget(tls.thread, block, size);
    tracer_released(tls.thread, block, sizes_take_stack(block), size);
    waste_freed(tls.thread, block, FRAME);
    next.free(block);
}

static NOINLINE void release_with_stacks(void *block, const void *caller)
{
    size_t size;
    if (UNLIKELY(tracer_is_loader((uintptr_t)caller) ||
                 !fast_count_free(threads_counters_for(PATH_FAST_WITH_STACKS), block, &size))) {
        release(block, caller);
        return;
    }
    if (config.stacks == STACKS_LIVE) {
        if (UNLIKELY(config.waste)) {
            release_with_waste(block, size);
            return;
        }
        tracer_released(tls.thread, block, sizes_take_stack(block), size);
    }
    next.free(block);
}

/* The private heap cannot resize a block, so it is copied to a new one. */
static COLD void *reallocate_private(void *old, size_t size)
{
    void *block = allocate_general(MALLOC, 0, size, NULL);
    if (block)
        memcpy(block, old, size < private_size(old) ? size : private_size(old));
    return block;
}

static void *call_next_realloc(void *old, size_t size)
{
    const struct mode_saved saved = mode_enter(MODE_NESTED);
    void *block = next.realloc(old, size);
    mode_leave(saved);
    return block;
}

/* Counts a realloc of `old`, which has been forgotten, and which gave `block`. */
static NOINLINE void *finish_reallocation(void *old, struct block_info old_block, void *block, size_t size)
{
    if (UNLIKELY(!block) && size > 0 && release_address_space(size))
        block = call_next_realloc(old, size);
    event_reallocated(tls.thread, old_block, block, size, FRAME);
    event_done();
    return block;
}

static NOINLINE void *reallocate(void *old, size_t size)
{
    if (UNLIKELY(private_owns(old)))
        return reallocate_private(old, size);
    if (UNLIKELY(tls.mode & MODE_PRIVATE || !event_thread(size)))
        return call_next_realloc(old, size);
    /* The program may have used the old block up to its usable size, and realloc keeps all of that. */
    const bool knows_usable_size = UNLIKELY(config.waste) && allocator.is_glibc && !allocator.is_in_program;
    const size_t kept = knows_usable_size ? malloc_usable_size(old) : SIZE_MAX;
    const struct block_info old_block = event_forget_block(old);
    void *block = finish_reallocation(old, old_block, call_next_realloc(old, size), size);
    if (knows_usable_size)
        waste_uninitialised(tls.thread, block, kept);
    return block;
}

EXPORT void *malloc(size_t size)
{
    return allocate_fast(MALLOC, size);
}

EXPORT void free(void *block)
{
    size_t size;
    if (LIKELY(fast_count_free(tls.fast, block, &size)))
        next.free(block);
    else if (block)
        release_with_stacks(block, __builtin_return_address(0));
}

EXPORT void *calloc(size_t count, size_t size)
{
    return allocate_fast(CALLOC, event_array_size(count, size));
}

INLINE void *reallocate_fast(void *old, size_t size)
{
    if (!old)
        return allocate_fast(MALLOC, size);
    struct counters *counters = tls.fast;
    uint16_t *cell;
    size_t old_size;
    if (UNLIKELY(size >= counters->fast_limit || !fast_find_size(counters, old, &cell, &old_size)))
        return reallocate(old, size);
    *cell = 0;
    void *block = next.realloc(old, size);
    if (UNLIKELY(!block || !sizes_fast_cell(block, &cell)))
        return finish_reallocation(old, (struct block_info){.block = old, .size = old_size}, block, size);
    *cell = (uint16_t)(size + 1);
    counters_add_free(counters, old_size);
    counters_add_allocation(counters, size);
    STORE_RELEASE(counters->reallocs, counters->reallocs + 1);
    return block;
}

EXPORT void *realloc(void *old, size_t size)
{
    return reallocate_fast(old, size);
}

EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    /* Like glibc's reallocarray, this calls whichever realloc the program binds to, which may be its own. */
    void *(*volatile const program_realloc)(void *, size_t) = realloc;
    return program_realloc(old, event_array_size(count, size));
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return allocate_general(ALIGNED_ALLOC, alignment, size, NULL);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return allocate_general(MEMALIGN, alignment, size, NULL);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
    int error = ENOMEM;
    void *block = allocate_general(POSIX_MEMALIGN, alignment, size, &error);
    if (!block && error)
        return error;
    *result = block;
    return 0;
}

EXPORT void *valloc(size_t size)
{
    return allocate_general(VALLOC, 0, size, NULL);
}

EXPORT void *pvalloc(size_t size)
{
    return allocate_general(PVALLOC, 0, size, NULL);
}

EXPORT void free_sized(void *block, size_t size);
EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size);

void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(block);
}

void event_free(void *block) __attribute__((alias("free"), leaf, nothrow));

void *event_try_allocate(size_t alignment, size_t size)
{
    return LIKELY(!alignment) ? allocate_fast(NEW, size) : allocate_general(NEW, alignment, size, NULL);
}
