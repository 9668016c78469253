/* With RTLD_DEEPBIND, a library's own dependencies come before the shim in its lookup scope. */
#include "hooks/allocators/binding.h"

#include "base/fault.h"
#include "base/memory.h"
#include "elf/got.h"
#include "elf/loaded.h"
#include "process/allocator.h"
#include "process/startup.h"
#include "runtime/next.h"

#include <dlfcn.h>
#include <string.h>

/* Every shared library imports this function, and the loader binds it at once, even where malloc is bound
 * lazily. The shim exports it only so that the library's GOT shows whether the shim came first. */
EXPORT void __cxa_finalize(void *library); // NOLINT(bugprone-reserved-identifier)
void __cxa_finalize(void *library)         // NOLINT(bugprone-reserved-identifier)
{
    startup_prepare();
    next.__cxa_finalize(library);
}

struct slot_search {
    const char *name;
    uintptr_t target;
    bool is_found;
};

static void compare_slot(const struct relocation *relocation, void *arg)
{
    struct slot_search *search = arg;
    search->is_found |= relocation_is_address(relocation) && strcmp(relocation->name, search->name) == 0 &&
                        *relocation->place == search->target;
}

static bool is_bound_to(const struct module *module, const char *name, uintptr_t target)
{
    struct slot_search search = {name, target, false};
    loaded_each_relocation(module, compare_slot, &search);
    return search.is_found;
}

bool binding_is_deep(const struct module *module)
{
    return is_bound_to(module, "__cxa_finalize", (uintptr_t)next.__cxa_finalize);
}

static void refuse(const struct module *module, const char *reason)
{
    fault_set(FAULT_UNCOUNTED, arena_join((const char *[]){base_name(module->path), reason, NULL}));
}

static void redirect(const struct module *module, void *(*choose)(const char *, void *), void *arg)
{
    if (!got_redirect(module, choose, arg))
        refuse(module, " calls the C library's allocator directly, and the system does not let the shim "
                       "redirect those calls");
}

static bool allocates(const char *name)
{
    return strcmp(name, "malloc") == 0 || strcmp(name, "calloc") == 0 || strcmp(name, "realloc") == 0;
}

struct deep_scope {
    const struct module *module, *opened, *shim;
};

static void *choose_deep(const char *name, void *arg)
{
    const struct deep_scope *scope = arg;
    /* These lookups would fail, and each failure takes memory for its message. */
    if (strcmp(name, "__gmon_start__") == 0 || (name[0] == '_' && name[1] == 'Z' && !next.operators[0]))
        return NULL;
    void *own = loaded_find_symbol(scope->shim, name);
    void *target = own ? next_lookup((void *)scope->opened->map, name) : NULL;
    if (!target || target == own)
        return NULL;
    if (target == next_lookup(RTLD_NEXT, name))
        return own;
    /* An allocator that came with the library is hooked where it is. */
    const struct module *owner = modules_containing((uintptr_t)target);
    if (allocates(name) && !(owner && owner->is_deep))
        refuse(scope->module,
               " was loaded with RTLD_DEEPBIND, and calls another malloc than the program does; "
               "load it without that flag, or measure the program with the C library's malloc");
    return NULL;
}

void binding_redirect_deep(const struct module *module, const struct module *opened)
{
    struct deep_scope scope = {module, opened, modules_containing((uintptr_t)choose_deep)};
    if (scope.shim)
        redirect(module, choose_deep, &scope);
}

static void *choose_internal(const char *name, void *shim)
{
    const size_t length = strlen("__libc_");
    return strncmp(name, "__libc_", length) == 0 ? loaded_find_symbol(shim, name + length) : NULL;
}

/* Another allocator may itself be built on these names, and then its calls are counted already. */
void binding_redirect_internal_names(const struct module *module)
{
    struct module *shim = modules_containing((uintptr_t)choose_internal);
    if (shim && allocator.is_glibc && !loaded_find_symbol(module, "malloc"))
        redirect(module, choose_internal, shim);
}

void binding_check(const struct module *module)
{
    if (is_bound_to(module, "malloc", (uintptr_t)next.malloc) ||
        is_bound_to(module, "calloc", (uintptr_t)next.calloc) ||
        is_bound_to(module, "realloc", (uintptr_t)next.realloc))
        refuse(module,
               " calls the C library's malloc directly, as with RTLD_DEEPBIND, and the shim did not see "
               "it being loaded; link it with the compiler's start files, or load it without that flag");
}
