/* Calls the allocator in MODE_NESTED, and counts the result through hooks/event.h. */
#include "hooks/general_path.h"

#include "base/fault.h"
#include "base/memory.h"
#include "hooks/event.h"
#include "process/allocator.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/resource.h>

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

void *general_allocate(enum call call, size_t alignment, size_t size, int *error)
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

void *general_finish_allocation(enum call call, void *block, size_t size)
{
    if (!block && release_address_space(size))
        return general_allocate(call, 0, size, &(int){0});
    if (block || call != NEW) {
        event_allocated(current_thread(), block, size, FRAME);
        event_uninitialised(tls.thread, call == CALLOC ? NULL : block);
    }
    return block;
}

void general_release(void *block, const void *caller)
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

/* The private heap cannot resize a block, so it is copied to a new one. */
static COLD void *reallocate_private(void *old, size_t size)
{
    void *block = general_allocate(MALLOC, 0, size, NULL);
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

/* How many bytes a realloc keeps, or SIZE_MAX if that is not known. The program may have used the old block
 * up to its usable size. */
static size_t kept_bytes(void *old)
{
    return config.waste && allocator.is_glibc && !allocator.is_in_program ? malloc_usable_size(old)
                                                                          : SIZE_MAX;
}

void *general_finish_reallocation(struct block_info old, size_t kept, void *block, size_t size)
{
    if (UNLIKELY(!block) && size > 0 && release_address_space(size))
        block = call_next_realloc((void *)old.block, size);
    event_reallocated(tls.thread, old, block, size, FRAME);
    if (UNLIKELY(config.waste))
        waste_uninitialised(tls.thread, block, kept);
    event_done();
    return block;
}

void *general_reallocate(void *old, size_t size)
{
    if (UNLIKELY(private_owns(old)))
        return reallocate_private(old, size);
    if (UNLIKELY(tls.mode & MODE_PRIVATE || !event_thread(size)))
        return call_next_realloc(old, size);
    const size_t kept = kept_bytes(old);
    const struct block_info old_block = event_forget_block(old);
    return general_finish_reallocation(old_block, kept, call_next_realloc(old, size), size);
}
