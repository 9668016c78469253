/* Builds a function's trampoline, and writes the jump over its entry. */
#include "patch/patch.h"

#include "patch/pages.h"
#include "patch/wrapper.h"
#include "runtime/next.h"
#include "runtime/tls.h"

#include <dlfcn.h>
#include <errno.h>

static const char not_writable[] = "the system does not let its code be made writable";
static const char *problem = "the instruction decoder has not been loaded yet";

void (*wrapper_libunwind_resume)(struct _Unwind_Exception *);

static void identify_unwinder(void)
{
    void *resume = next_lookup(RTLD_DEFAULT, "_Unwind_Resume");
    Dl_info owner;
    if (resume && dladdr(resume, &owner) && strstr(base_name(owner.dli_fname), "libunwind"))
        wrapper_libunwind_resume = (void (*)(struct _Unwind_Exception *))resume;
}

const char *patch_prepare(void)
{
    static bool prepared;
    if (prepared)
        return problem;
    prepared = true;
    const int saved_errno = errno;
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    problem = code_has_shadow_stack()
                  ? "the process runs with a shadow stack; turn that off in GLIBC_TUNABLES"
                  : code_load_decoder();
    identify_unwinder();
    mode_leave(saved);
    errno = saved_errno;
    return problem;
}

/* The new code is the moved instructions, and then the jump to `target`, to which `pass` may hand a value. */
static const char *redirect(const struct symbol *function, void *target,
                            void (*pass)(struct code *, uintptr_t), void *value, void **original)
{
    if (problem)
        return problem;
    if (function->is_indirect)
        return PATCH_IS_INDIRECT;
    if (function->has_own_convention)
        return "it has a calling convention of its own";
    struct code moved = {.address = pages_find_room(function->address)},
                jump = {.address = function->address};
    if (!moved.address)
        return "no executable memory can be mapped near it";
    size_t covered;
    const char *obstacle = code_move_entry(&moved, function, &covered);
    if (obstacle)
        return obstacle;
    code_entry_jump(&jump, code_end(&moved), covered);
    if (pass)
        pass(&moved, (uintptr_t)value);
    code_far_jump(&moved, (uintptr_t)target);
    if (!pages_add_code(&moved))
        return not_writable;
    STORE_RELEASE(*original, (void *)moved.address);
    return pages_write_code(&jump, function->is_writable) ? NULL : not_writable;
}

const char *patch_replace(const struct symbol *function, void *replacement, void **original)
{
    return redirect(function, replacement, NULL, NULL, original);
}

const char *patch_replace_with_context(const struct symbol *function, void *replacement, void *context,
                                       void **original)
{
    return redirect(function, replacement, code_pass_sixth_argument, context, original);
}

const char *patch_wrap(const struct symbol *function, void *entry, void *hook, void **original)
{
    return redirect(function, entry, code_pass_hook, hook, original);
}
