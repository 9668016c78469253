/* The three checks overlap, because each has gaps: a function may have any name, a stripped library has no
 * symbol for its slow path, and a block may never be freed. */
#include "hooks/allocators/unknown_entries.h"

#include "base/fault.h"
#include "base/memory.h"
#include "hooks/allocators/allocator_code.h"
#include "patch/calls.h"
#include "process/startup.h"

/* A smaller result is a size, a flag or an error number. */
#define LOWEST_ADDRESS (UINT64_C(1) << 16)

#define WAY_OUT                                                                                              \
    "; either the program calls a function of the allocator that countalloc does not know, or the compiler " \
    "inlined one, as link-time optimisation can; use the functions that are counted, and build without "     \
    "inlining them"

#define UNKNOWN_FUNCTION \
    ", which seems to allocate but is not counted; see countalloc(7) for the functions that are"

struct watch {
    struct hook hook;
    const char *refusal;
};

static const char *watch_with(const struct symbol *function, struct hook hook, const char *const *refusal)
{
    struct watch *watch = arena_alloc(sizeof *watch);
    if (!watch)
        return "memory ran out";
    *watch = (struct watch){hook, arena_join(refusal)};
    return calls_hook(function, &watch->hook);
}

static bool is_inside_entry_point(void)
{
    return tls.mode & (MODE_NESTED | MODE_FORWARDED);
}

static uint64_t requests_of(const struct thread *thread)
{
    const struct counts counts = threads_counts(thread);
    return counts.allocs + counts.failed;
}

static bool enter_suspect(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)arguments;
    const struct thread *thread =
        is_inside_entry_point() || tls.mode & MODE_POOL || allocator_code_contains(call->return_address, 0)
            ? NULL
            : current_thread();
    call->data[0] = thread ? requests_of(thread) : 0;
    return thread;
}

static void leave_suspect(struct hooked_call *call, const uintptr_t *result)
{
    if (result && *result >= LOWEST_ADDRESS && tls.thread && requests_of(tls.thread) == call->data[0])
        fault_set(FAULT_UNCOUNTED, ((const struct watch *)call->hook)->refusal);
}

void unknown_entries_watch(const struct symbol *function, const struct module *module)
{
    watch_with(function, (struct hook){.enter = enter_suspect, .leave = leave_suspect},
               (const char *[]){"it calls ", function->name, " in ", base_name(module->path),
                                UNKNOWN_FUNCTION, NULL});
}

static bool enter_slow_path(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)arguments;
    if (!is_inside_entry_point())
        fault_set(FAULT_UNCOUNTED, ((const struct watch *)call->hook)->refusal);
    return false;
}

const char *unknown_entries_watch_slow_path(const struct symbol *function, const struct module *module)
{
    return watch_with(function, (struct hook){.enter = enter_slow_path, .is_quick = true},
                      (const char *[]){"the allocator in ", base_name(module->path),
                                       " made a block that was not counted" WAY_OUT, NULL});
}

/* The C library and the C++ runtime may pass on a block from the time before the hooks, and an allocator
 * frees its own records through its public functions. */
void unknown_entries_note_block(const struct entry_point *point, uintptr_t caller)
{
    if (!(point->family & (FAMILY_C | FAMILY_OPERATORS)) && !allocator_code_contains(caller, 0))
        fault_set(FAULT_UNCOUNTED, "it freed a block whose allocation was not counted" WAY_OUT);
}
