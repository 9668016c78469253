/* Asks the dynamic loader who provides malloc and operator new. */
#include "process/allocator.h"

#include "base/fault.h"
#include "base/memory.h"
#include "runtime/modules.h"
#include "runtime/next.h"

#include <dlfcn.h>
#include <link.h>

struct allocator allocator;

/* The files whose own definitions hide the shim's, until those are hooked; or NULL. */
static const char *unhooked_malloc, *unhooked_new;

static const struct link_map *owner_of(const void *function)
{
    struct mapping mapping;
    if (modules_find_mapping((uintptr_t)function, &mapping))
        return mapping.map;
    Dl_info info;
    void *map = NULL;
    return function && dladdr1(function, &info, &map, RTLD_DL_LINKMAP) ? map : NULL;
}

static const struct link_map *owner_of_symbol(void *handle, const char *name)
{
    return owner_of(next_lookup(handle, name));
}

/* A program built without PIE that takes a function's address has a canonical PLT entry for it, which dlsym
 * returns. */
static bool is_stub(const void *function)
{
    Dl_info info;
    void *symbol = NULL;
    return dladdr1(function, &info, &symbol, RTLD_DL_SYMENT) && symbol &&
           ((const Elf64_Sym *)symbol)->st_shndx == SHN_UNDEF;
}

/* The object other than the shim that the program's calls to `name` go to, or NULL. */
static const struct link_map *other_provider_of(const char *name)
{
    const void *function = next_lookup(RTLD_DEFAULT, name);
    const struct link_map *owner = owner_of(function);
    return owner == owner_of((const void *)other_provider_of) || is_stub(function) ? NULL : owner;
}

/* Calls malloc, since dlsym may return only a PLT entry. In MODE_PRIVATE, the shim's malloc returns a block
 * of the private heap. */
static bool malloc_reaches_shim(void)
{
    void *(*const found)(size_t) = (void *(*)(size_t))next_lookup(RTLD_DEFAULT, "malloc");
    return private_owns(found(1));
}

static const char *file_of(const struct link_map *map)
{
    return base_name(map->l_prev ? map->l_name : modules_program_path());
}

static void check_for_bypass(void)
{
    static const char *const entry_points[] = {"malloc", "calloc", "realloc", "free"};
    const struct link_map *sanitizer = owner_of_symbol(RTLD_DEFAULT, "__sanitizer_get_allocated_size");
    if (sanitizer) {
        fault_set(FAULT_SANITIZER, file_of(sanitizer));
        return;
    }
    for (size_t i = 0; i < LENGTH(entry_points); i++) {
        const struct link_map *other = other_provider_of(entry_points[i]);
        if (other && other->l_prev) {
            fault_set(FAULT_ALLOCATOR_AHEAD, file_of(other));
            return;
        }
        if (other)
            unhooked_malloc = file_of(other);
    }
    allocator.is_in_program = unhooked_malloc;
    if (!allocator.is_in_program && !malloc_reaches_shim())
        fault_set(FAULT_ALLOCATOR_AHEAD, "another library");
}

static enum operators choose_operators(void)
{
    if (!next.operators[OPERATOR_Znwm])
        return OPERATORS_DIRECT;
    const struct link_map *runtime = owner_of_symbol(RTLD_NEXT, "_ZSt15get_new_handlerv"), *replacer = NULL;
    bool library_has_own = false;
    for (size_t i = 0; i < OPERATORS; i++) {
        library_has_own |= next.operators[i] && owner_of(next.operators[i]) != runtime;
        replacer = replacer ? replacer : other_provider_of(operator_names[i]);
    }
    if (replacer)
        unhooked_new = file_of(replacer);
    if (replacer && !library_has_own)
        return OPERATORS_PASS;
    return library_has_own || allocator.is_in_program ? OPERATORS_FORWARD : OPERATORS_DIRECT;
}

void allocator_identify(void)
{
    const struct link_map *owner = owner_of((const void *)next.malloc);
    allocator.is_glibc = owner == owner_of_symbol(RTLD_NEXT, "gnu_get_libc_version");
    allocator.name = allocator.is_glibc || !owner ? "glibc" : file_of(owner);
    allocator.library = allocator.is_glibc ? NULL : owner;
    allocator.has_strdup = !allocator.is_glibc && owner == owner_of((const void *)next.strdup);
    check_for_bypass();
    allocator.operators =
        fault_invalidates_counts() && next.operators[OPERATOR_Znwm] ? OPERATORS_PASS : choose_operators();
}

void allocator_set_hooked(const char *name, bool has_operators)
{
    if (name) {
        allocator.name = name;
        unhooked_malloc = NULL;
    }
    if (has_operators)
        unhooked_new = NULL;
}

void allocator_report_bypass(void)
{
    if (unhooked_malloc)
        fault_set(FAULT_OWN_MALLOC, unhooked_malloc);
    if (unhooked_new)
        fault_set(FAULT_OWN_NEW, unhooked_new);
}

/* gcc's AddressSanitizer stops a program whose first library is not its own. This lets the program run. */
EXPORT const char *__asan_default_options(void); // NOLINT(bugprone-reserved-identifier)
const char *__asan_default_options(void)         // NOLINT(bugprone-reserved-identifier)
{
    return "verify_asan_link_order=0";
}
