/* Each call is counted in two steps, `begin` before the allocator runs and `finish` after. Where it is safe,
 * a replacement function takes both. Elsewhere the slower callbacks of patch/calls.h do. */
#include "hooks/allocators/entry_hooks.h"

#include "base/memory.h"
#include "hooks/allocators/allocator_code.h"
#include "hooks/allocators/unknown_entries.h"
#include "hooks/event.h"
#include "patch/calls.h"
#include "patch/patch.h"
#include "process/allocator.h"

#include <string.h>
#include <wchar.h>

enum { MALLOCX_ZERO = 0x40 };

struct entry {
    struct hook hook;
    struct entry_point point;
};

/* What the first step leaves for the second. */
struct request {
    struct thread *thread;
    size_t size;
    void *pointer; /* the argument that holds the block, or points at it */
    struct block_info old;
    struct mode_saved saved;
    bool is_zeroed;
};

_Static_assert(sizeof(struct request) <= sizeof((struct hooked_call *)0)->data,
               "a request must fit in a hooked call's data");

INLINE size_t requested_size(enum entry_action action, const struct entry_point *point,
                             const uintptr_t *arguments, const void *pointer)
{
    if (action == ENTRY_COPY_STRING) {
        return pointer ? strnlen(pointer, point->size ? arguments[point->size - 1] : PTRDIFF_MAX) + 1 : 0;
    }
    if (action == ENTRY_COPY_WIDE_STRING)
        return pointer ? (wcslen(pointer) + 1) * sizeof(wchar_t) : 0;
    if (action == ENTRY_FREE || action == ENTRY_BOOKKEEPING || action == ENTRY_RESOLVE_PATH)
        return 0;
    const size_t size = arguments[point->size - 1];
    return point->count ? event_array_size(arguments[point->count - 1], size) : size;
}

/* The block that the call will free or replace, or NULL. */
INLINE const void *old_block(enum entry_action action, void *pointer)
{
    if (action == ENTRY_REALLOCATE_INTO)
        return pointer ? *(void **)pointer : NULL;
    return action == ENTRY_ALLOCATE_INTO || action == ENTRY_COPY_STRING || action == ENTRY_COPY_WIDE_STRING ||
                   action == ENTRY_RESOLVE_PATH
               ? NULL
               : pointer;
}

/* A malloc that the program exports has served the loader and libc before it was hooked, so an unknown block
 * proves nothing there. */
INLINE bool is_uncounted(const void *block)
{
    return !allocator.is_in_program && !sizes_has(sizes_dense_key(block));
}

/* The first step. Returns false if the call is not the program's own, or there is nothing to count. */
INLINE bool begin(enum entry_action action, const struct entry_point *point, const uintptr_t *arguments,
                  uintptr_t caller, struct request *request)
{
    if (UNLIKELY(tls.mode & (MODE_PRIVATE | MODE_NESTED)))
        return false;
    request->pointer = action != ENTRY_ALLOCATE && point->block ? (void *)arguments[point->block - 1] : NULL;
    const void *old = old_block(action, request->pointer);
    if ((action == ENTRY_FREE && !old) || (action == ENTRY_RESOLVE_PATH && request->pointer))
        return false;
    request->size = requested_size(action, point, arguments, request->pointer);
    request->is_zeroed = UNLIKELY(config.waste) &&
                         (point->zeroes || (point->flags && arguments[point->flags - 1] & MALLOCX_ZERO));
    request->thread = action == ENTRY_FREE ? current_thread() : event_thread(request->size);
    if (UNLIKELY(!request->thread))
        return false;
    if (old && UNLIKELY(is_uncounted(old)))
        unknown_entries_note_block(point, caller);
    request->old = old ? event_forget_block(sizes_dense_key(old)) : (struct block_info){0};
    /* mimalloc frees its own records, which were not counted, through its public functions. */
    if (action == ENTRY_FREE && LIKELY(request->old.size > 0 || !allocator_code_contains(caller, 0)))
        event_freed(request->thread, request->old);
    request->saved = mode_enter(MODE_NESTED);
    return true;
}

/* The block that the call gave, or NULL if it failed. */
INLINE void *new_block(enum entry_action action, const struct request *request, uintptr_t result)
{
    if (action == ENTRY_ALLOCATE_INTO || action == ENTRY_REALLOCATE_INTO)
        return (int)result == 0 ? *(void **)request->pointer : NULL;
    if (action == ENTRY_RESIZE)
        return result >= request->size ? request->pointer : NULL;
    return (void *)result;
}

/* Counts a block that replaces no other, and says what it holds. */
INLINE void count_new_block(enum entry_action action, const struct request *request, void *block,
                            const uintptr_t *frame)
{
    event_allocated(request->thread, sizes_dense_key(block), request->size, frame);
    if (action == ENTRY_COPY_STRING || action == ENTRY_COPY_WIDE_STRING)
        event_copied(block, request->pointer, request->size - 1);
    else
        event_uninitialised(request->thread, request->is_zeroed ? NULL : block);
}

/* The second step, for a call that has returned. */
INLINE void finish(enum entry_action action, const struct request *request, uintptr_t result,
                   const uintptr_t *frame)
{
    mode_leave(request->saved);
    if (action == ENTRY_FREE) {
        if (UNLIKELY(config.stacks != STACKS_OFF) && tracer_is_loader(frame[1]))
            frames_loader_freed(request->pointer);
    } else if (action == ENTRY_RESOLVE_PATH) {
        if (result)
            event_allocated(request->thread, sizes_dense_key((const void *)result),
                            strlen((const char *)result) + 1, frame);
    } else if (action != ENTRY_BOOKKEEPING) {
        void *block = new_block(action, request, result);
        if (action == ENTRY_ALLOCATE || !request->old.block) {
            count_new_block(action, request, block, frame);
        } else if (action == ENTRY_REALLOCATE_OR_FREE && !block) {
            event_count_free(request->thread, request->old);
            event_allocated(request->thread, NULL, request->size, frame);
        } else {
            event_reallocated(request->thread, request->old, sizes_dense_key(block), request->size, frame);
        }
    }
    event_done();
}

static bool enter(struct hooked_call *call, const uintptr_t *arguments)
{
    const struct entry_point *point = &((const struct entry *)call->hook)->point;
    struct request request;
    if (!begin(point->action, point, arguments, call->return_address, &request))
        return false;
    memcpy(call->data, &request, sizeof request);
    return true;
}

static void leave(struct hooked_call *call, const uintptr_t *result)
{
    const enum entry_action action = ((const struct entry *)call->hook)->point.action;
    struct request request;
    memcpy(&request, call->data, sizeof request);
    if (result) {
        finish(action, &request, *result, call->frame);
        return;
    }
    /* An exception or a jump has left the call, which therefore failed. */
    mode_leave(request.saved);
    if (action == ENTRY_FREE || action == ENTRY_BOOKKEEPING)
        return;
    if (request.old.block)
        event_restore_block(request.old);
    event_allocated(request.thread, NULL, 0, NULL);
}

typedef uintptr_t entry_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* Defines a replacement. Where `action` is a constant, the compiler drops the code for all other actions. */
#define REPLACEMENT(name, action)                                                               \
    static uintptr_t name(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth, \
                          uintptr_t fifth, const struct entry *entry)                           \
    {                                                                                           \
        entry_function *const original = (entry_function *)entry->hook.original;                \
        const uintptr_t arguments[] = {first, second, third, fourth, fifth};                    \
        struct request request;                                                                 \
        const bool counts = begin(action, &entry->point, arguments, FRAME[1], &request);        \
        const uintptr_t result = original(first, second, third, fourth, fifth);                 \
        if (LIKELY(counts))                                                                     \
            finish(action, &request, result, FRAME);                                            \
        return result;                                                                          \
    }

REPLACEMENT(replace_allocate, ENTRY_ALLOCATE)
REPLACEMENT(replace_free, ENTRY_FREE)
REPLACEMENT(replace_other, entry->point.action)

/* No form of new has more than three arguments. */
static void *replace_new(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth,
                         uintptr_t fifth, const struct entry *entry)
{
    (void)fourth, (void)fifth;
    const size_t size =
        requested_size(ENTRY_NEW, &entry->point, (const uintptr_t[]){first, second, third}, NULL);
    struct thread *thread = tls.mode & MODE_PRIVATE ? NULL : event_thread(size);
    if (UNLIKELY(!thread))
        return ((forwarded *)entry->hook.original)(first, second, third);
    void *block = event_call_forwarded((forwarded *)entry->hook.original, first, second, third, size);
    event_allocated(thread, sizes_dense_key(block), size, FRAME);
    event_uninitialised(thread, block);
    event_done();
    return block;
}

static void *replacement_for(enum entry_action action)
{
    switch (action) {
    case ENTRY_ALLOCATE:
        return (void *)replace_allocate;
    case ENTRY_FREE:
        return (void *)replace_free;
    case ENTRY_NEW:
        return (void *)replace_new;
    default:
        return (void *)replace_other;
    }
}

const char *entry_hook(const struct symbol *function, const struct entry_point *point, bool keeps_registers,
                       void **original)
{
    struct entry *entry = arena_alloc(sizeof *entry);
    if (!entry)
        return "memory ran out";
    entry->point = *point;
    entry->hook = (struct hook){.enter = enter, .leave = leave};
    const char *refusal = keeps_registers || point->needs_wrapper
                              ? calls_hook(function, &entry->hook)
                              : patch_replace_with_context(function, replacement_for(point->action), entry,
                                                           &entry->hook.original);
    *original = entry->hook.original;
    return refusal;
}
