/* C++'s operator new and operator delete, under their mangled names. */
#include "hooks/event.h"
#include "process/allocator.h"
#include "runtime/next.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef void *new_function(uintptr_t, uintptr_t, uintptr_t);
typedef void delete_function(void *, uintptr_t, uintptr_t);

/* The runtime's operator, for a new that has failed and must now run the handler and throw. A program that
 * started without a C++ runtime has loaded one since, perhaps for a plugin alone. */
static COLD void *runtime_operator(enum operator_id id, const void *caller)
{
    if (next.operators[id])
        return next.operators[id];
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    Dl_info info;
    const char *const places[] = {"libstdc++.so.6", "libc++.so.1",
                                  dladdr(caller, &info) ? info.dli_fname : ""};
    void *function = next_lookup(RTLD_NEXT, operator_names[id]);
    for (size_t i = 0; !function && i < LENGTH(places); i++) {
        void *library = *places[i] ? dlopen(places[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        function = library ? next_lookup(library, operator_names[id]) : NULL;
    }
    mode_leave(saved);
    if (!function)
        abort();
    return function;
}

INLINE void *operator_new(enum operator_id id, size_t size, size_t alignment, uintptr_t second,
                          uintptr_t third)
{
    if (UNLIKELY(!next.malloc))
        startup_prepare();
    if (LIKELY(allocator.operators == OPERATORS_DIRECT || !next.operators[id])) {
        void *block = event_try_allocate(alignment, size);
        if (LIKELY(block))
            return block;
    } else if (allocator.operators == OPERATORS_PASS) {
        return ((new_function *)next.operators[id])(size, second, third);
    }
    void *function =
        next.operators[id] ? next.operators[id] : runtime_operator(id, __builtin_return_address(0));
    void *block = event_forward(function, size, second, third, size);
    if (UNLIKELY(config.waste) && tls.thread)
        waste_uninitialised(tls.thread, block, 0);
    return block;
}

static NOINLINE void forward_delete(delete_function *function, void *block, uintptr_t second, uintptr_t third)
{
    struct thread *thread = block && !(tls.mode & (MODE_PRIVATE | MODE_NESTED)) ? current_thread() : NULL;
    if (thread)
        event_freed(thread, event_forget_block(block));
    const struct mode_saved saved = mode_enter(MODE_NESTED);
    function(block, second, third);
    mode_leave(saved);
    event_done();
}

INLINE void operator_delete(enum operator_id id, void *block, uintptr_t second, uintptr_t third)
{
    if (LIKELY(allocator.operators == OPERATORS_DIRECT || !next.operators[id]))
        event_free(block);
    else if (allocator.operators == OPERATORS_PASS)
        ((delete_function *)next.operators[id])(block, second, third);
    else
        forward_delete((delete_function *)next.operators[id], block, second, third);
}

/* Every operator takes at most three arguments, each in a register, so one shape passes them all on. */
#define NEW(name, alignment)                                                 \
    EXPORT void *name(size_t size, uintptr_t second, uintptr_t third);       \
    void *name(size_t size, uintptr_t second, uintptr_t third)               \
    {                                                                        \
        return operator_new(OPERATOR##name, size, alignment, second, third); \
    }

#define DELETE(name)                                                  \
    EXPORT void name(void *block, uintptr_t second, uintptr_t third); \
    void name(void *block, uintptr_t second, uintptr_t third)         \
    {                                                                 \
        operator_delete(OPERATOR##name, block, second, third);        \
    }

// NOLINTBEGIN(bugprone-reserved-identifier)
NEW(_Znwm, 0)
NEW(_Znam, 0)
NEW(_ZnwmRKSt9nothrow_t, 0)
NEW(_ZnamRKSt9nothrow_t, 0)
NEW(_ZnwmSt11align_val_t, second)
NEW(_ZnamSt11align_val_t, second)
NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, second)
NEW(_ZnamSt11align_val_tRKSt9nothrow_t, second)
DELETE(_ZdlPv)
DELETE(_ZdaPv)
DELETE(_ZdlPvm)
DELETE(_ZdaPvm)
DELETE(_ZdlPvRKSt9nothrow_t)
DELETE(_ZdaPvRKSt9nothrow_t)
DELETE(_ZdlPvSt11align_val_t)
DELETE(_ZdaPvSt11align_val_t)
DELETE(_ZdlPvmSt11align_val_t)
DELETE(_ZdaPvmSt11align_val_t)
DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t)
DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t)
// NOLINTEND(bugprone-reserved-identifier)
