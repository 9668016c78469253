/* Counts a call into another library's allocating function, which may or may not use malloc, and may throw.
 */
#include "hooks/event.h"
#include "process/allocator.h"
#include "runtime/next.h"

#include <stdlib.h>
#include <string.h>
#include <unwind.h>

/* The personality routine of `event_call_forwarded`, which runs as an exception passes through it. A cleanup
 * attribute would do the same, but would link the shim to libgcc_s. */
__attribute__((used)) static _Unwind_Reason_Code on_throw(int version, _Unwind_Action actions,
                                                          uint64_t language,
                                                          struct _Unwind_Exception *exception,
                                                          struct _Unwind_Context *context)
{
    (void)version, (void)language, (void)exception, (void)context;
    if (actions & _UA_CLEANUP_PHASE && tls.mode & MODE_FORWARDED) {
        tls.mode &= ~(unsigned)MODE_FORWARDED;
        threads_update_fast_path();
        if (tls.thread)
            event_allocated(tls.thread, NULL, 0, NULL);
    }
    return _URC_CONTINUE_UNWIND;
}

NOINLINE void *event_call_forwarded(forwarded *function, uintptr_t first, uintptr_t second, uintptr_t third,
                                    size_t size)
{
    __asm__(".cfi_personality 0x1b, on_throw");
    const struct mode_saved saved = mode_enter(MODE_FORWARDED);
    const size_t outer_size = tls.forwarded_size;
    tls.forwarded_size = size;
    void *block = function(first, second, third);
    tls.forwarded_size = outer_size;
    mode_leave(saved);
    return block;
}

void *event_forward(void *function, uintptr_t first, uintptr_t second, uintptr_t third, size_t size)
{
    struct thread *thread = tls.mode & MODE_PRIVATE ? NULL : event_thread(size);
    if (!thread)
        return ((forwarded *)function)(first, second, third);
    void *block = event_call_forwarded((forwarded *)function, first, second, third, size);
    event_allocated(thread, block, size, FRAME);
    event_done();
    return block;
}

/* Some allocators, mimalloc among them, have string functions that go straight to their heaps. */

EXPORT char *strdup(const char *text)
{
    startup_prepare();
    if (LIKELY(!allocator.has_strdup && !config.waste))
        return next.strdup(text);
    const size_t size = strlen(text) + 1;
    char *copy = allocator.has_strdup ? event_forward((void *)next.strdup, (uintptr_t)text, 0, 0, size)
                                      : next.strdup(text);
    event_copied(copy, text, size);
    return copy;
}

EXPORT char *strndup(const char *text, size_t limit)
{
    startup_prepare();
    if (LIKELY(!allocator.has_strdup && !config.waste))
        return next.strndup(text, limit);
    const size_t length = strnlen(text, limit);
    char *copy = allocator.has_strdup
                     ? event_forward((void *)next.strndup, (uintptr_t)text, limit, 0, length + 1)
                     : next.strndup(text, limit);
    event_copied(copy, text, length);
    return copy;
}
