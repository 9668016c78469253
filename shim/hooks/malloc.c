/* The C allocator's entry points, and their fast paths. Each step is written once, and is compiled for each
 * path with `path` as a constant. */
#include "hooks/event.h"
#include "hooks/general_path.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

INLINE bool is_live(enum hook_path path)
{
    return path >= PATH_LIVE;
}

/* Counts a block whose cell has been found. `from` is the offset of its first byte that holds nothing yet. */
INLINE void count_allocation(enum hook_path path, void *block, size_t size, void *cell, size_t from)
{
    sizes_store(cell, is_live(path), size + 1);
    counters_add_allocation(tls.fast, size);
    const uint32_t site =
        path == PATH_COUNTS ? 0 : attribution_allocated_inline(tls.thread, block, size, FRAME, is_live(path));
    if (is_live(path))
        sizes_put_site(cell, block, site);
    if (path == PATH_WASTE)
        waste_allocated_by_glibc(tls.thread, block, size, from);
}

/* Does what sizes_take does. Returns false, having done nothing, if the block needs the general path. */
INLINE bool take_size(enum hook_path path, const void *block, struct block_info *old)
{
    void *cell;
    if (UNLIKELY(!sizes_fast_cell(block, is_live(path), &cell)))
        return false;
    /* An empty cell, as for NULL or an unknown block, gives SIZE_MAX, which fails the test below. */
    const uint32_t value = sizes_load(cell, is_live(path));
    const size_t size = (size_t)(value & sizes_mask(is_live(path))) - 1;
    if (UNLIKELY(size >= sizes_limit(is_live(path))))
        return false;
    sizes_store(cell, is_live(path), 0);
    *old = (struct block_info){block, size, is_live(path) ? sizes_take_site(block, value) : 0};
    return true;
}

INLINE void count_free(enum hook_path path, struct block_info old)
{
    counters_add_free(tls.fast, old.size);
    if (is_live(path))
        attribution_released_inline(tls.thread, old);
}

INLINE void *allocate_on(enum hook_path path, size_t size, enum call call)
{
    if (path != PATH_COUNTS && UNLIKELY(size >= sizes_limit(is_live(path))))
        return general_allocate(call, 0, size, NULL);
    void *cell, *block = UNLIKELY(call == CALLOC) ? next.calloc(1, size) : next.malloc(size);
    if (UNLIKELY(!block || !sizes_fast_cell(block, is_live(path), &cell)))
        return general_finish_allocation(call, block, size);
    count_allocation(path, block, size, cell, call == CALLOC ? SIZE_MAX : 0);
    return block;
}

INLINE void release_on(enum hook_path path, void *block, const void *caller)
{
    struct block_info old;
    if (UNLIKELY((path != PATH_COUNTS && tracer_is_loader((uintptr_t)caller)) ||
                 !take_size(path, block, &old))) {
        if (block)
            general_release(block, caller);
        return;
    }
    if (path == PATH_WASTE)
        waste_freed_by_glibc(tls.thread, block, old.size, old.site, FRAME);
    count_free(path, old);
    next.free(block);
}

INLINE void *reallocate_on(enum hook_path path, void *old_block, size_t size)
{
    struct block_info old;
    if (UNLIKELY(size >= sizes_limit(is_live(path)) || !take_size(path, old_block, &old)))
        return general_reallocate(old_block, size);
    const size_t kept = path == PATH_WASTE ? malloc_usable_size(old_block) : SIZE_MAX;
    if (path == PATH_WASTE)
        waste_forget(tls.thread, old_block, old.size);
    void *cell, *block = next.realloc(old_block, size);
    if (UNLIKELY(!block || !sizes_fast_cell(block, is_live(path), &cell)))
        return general_finish_reallocation(old, kept, block, size);
    count_free(path, old);
    count_allocation(path, block, size, cell, kept);
    STORE_RELEASE(tls.fast->reallocs, tls.fast->reallocs + 1);
    if (is_live(path))
        attribution_mark_realloc(tls.thread);
    if (path == PATH_WASTE)
        waste_reallocated(tls.thread, old.block, block);
    return block;
}

/* The paths with stacks are functions of their own, so that counting does not pay for their registers. */
#define DEFINE_PATH(name, path)                                          \
    static NOINLINE void *allocate_##name(size_t size, enum call call)   \
    {                                                                    \
        return allocate_on(path, size, call);                            \
    }                                                                    \
    static NOINLINE void release_##name(void *block, const void *caller) \
    {                                                                    \
        release_on(path, block, caller);                                 \
    }                                                                    \
    static NOINLINE void *reallocate_##name(void *old, size_t size)      \
    {                                                                    \
        return reallocate_on(path, old, size);                           \
    }

DEFINE_PATH(with_stacks, PATH_STACKS)
DEFINE_PATH(with_live_stacks, PATH_LIVE)
DEFINE_PATH(with_waste, PATH_WASTE)

INLINE void *allocate(enum call call, size_t size)
{
    if (LIKELY(size < tls.fast->fast_limit))
        return allocate_on(PATH_COUNTS, size, call);
    const enum hook_path path = tls.fast->path;
    return path == PATH_STACKS  ? allocate_with_stacks(size, call)
           : path == PATH_LIVE  ? allocate_with_live_stacks(size, call)
           : path == PATH_WASTE ? allocate_with_waste(size, call)
                                : general_allocate(call, 0, size, NULL);
}

EXPORT void *malloc(size_t size)
{
    return allocate(MALLOC, size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    return allocate(CALLOC, event_array_size(count, size));
}

EXPORT void free(void *block)
{
    const enum hook_path path = tls.fast->path;
    if (LIKELY(path == PATH_COUNTS))
        release_on(PATH_COUNTS, block, __builtin_return_address(0));
    else if (!block)
        return;
    else if (path == PATH_STACKS)
        release_with_stacks(block, __builtin_return_address(0));
    else if (path == PATH_LIVE)
        release_with_live_stacks(block, __builtin_return_address(0));
    else if (path == PATH_WASTE)
        release_with_waste(block, __builtin_return_address(0));
    else
        general_release(block, __builtin_return_address(0));
}

static NOINLINE void *reallocate_counting(void *old, size_t size)
{
    return reallocate_on(PATH_COUNTS, old, size);
}

EXPORT void *realloc(void *old, size_t size)
{
    if (!old)
        return allocate(MALLOC, size);
    const enum hook_path path = tls.fast->path;
    return path == PATH_COUNTS   ? reallocate_counting(old, size)
           : path == PATH_STACKS ? reallocate_with_stacks(old, size)
           : path == PATH_LIVE   ? reallocate_with_live_stacks(old, size)
           : path == PATH_WASTE  ? reallocate_with_waste(old, size)
                                 : general_reallocate(old, size);
}

EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    /* Like glibc's reallocarray, this calls whichever realloc the program binds to, which may be its own. */
    void *(*volatile const program_realloc)(void *, size_t) = realloc;
    return program_realloc(old, event_array_size(count, size));
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return general_allocate(ALIGNED_ALLOC, alignment, size, NULL);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return general_allocate(MEMALIGN, alignment, size, NULL);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
    int error = ENOMEM;
    void *block = general_allocate(POSIX_MEMALIGN, alignment, size, &error);
    if (!block && error)
        return error;
    *result = block;
    return 0;
}

EXPORT void *valloc(size_t size)
{
    return general_allocate(VALLOC, 0, size, NULL);
}

EXPORT void *pvalloc(size_t size)
{
    return general_allocate(PVALLOC, 0, size, NULL);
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
    return LIKELY(!alignment && size > 0) ? allocate(NEW, size)
                                          : general_allocate(NEW, alignment, size, NULL);
}
