/* Each replacement calls the real function. A copy matters only if it goes into the thread's newest block. */
#include "waste/copies.h"

#include "elf/got.h"
#include "runtime/address_space.h"
#include "runtime/next.h"
#include "waste/own_mappings.h"
#include "waste/slack.h"
#include "waste/waste.h"

#include <dlfcn.h>
#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <wchar.h>

/* Every one of these functions takes at most four arguments, each in a register. */
typedef void *real_function(void *, const void *, size_t, size_t);

/* X(name, real function, bytes copied). The oldest version of memcpy allows overlap, as memmove does. */
#define COPYING_FUNCTIONS(X)                                 \
    X(memcpy, memmove, third)                                \
    X(memmove, memmove, third)                               \
    X(mempcpy, mempcpy, third)                               \
    X(__memcpy_chk, __memcpy_chk, third)                     \
    X(__memmove_chk, __memmove_chk, third)                   \
    X(__mempcpy_chk, __mempcpy_chk, third)                   \
    X(__wmemcpy_chk, __wmemcpy_chk, sizeof(wchar_t) * third) \
    X(__stpcpy_chk, __stpcpy_chk, strlen(source) + 1)        \
    X(wmemcpy, wmemcpy, sizeof(wchar_t) * third)             \
    X(strcpy, strcpy, strlen(source) + 1)                    \
    X(stpcpy, stpcpy, strlen(source) + 1)                    \
    X(__strcpy_chk, __strcpy_chk, strlen(source) + 1)        \
    X(strncpy, strncpy, strnlen(source, third))              \
    X(__strncpy_chk, __strncpy_chk, strnlen(source, third))

#define X(name, real, length)                                                                              \
    static real_function *real_##name;                                                                     \
    static NOINLINE void *watch_##name(void *destination, const void *source, size_t third, size_t fourth) \
    {                                                                                                      \
        void *result = real_##name(destination, source, third, fourth);                                    \
        waste_copied(destination, source, length);                                                         \
        return result;                                                                                     \
    }                                                                                                      \
    static void *replace_##name(void *destination, const void *source, size_t third, size_t fourth)        \
    {                                                                                                      \
        return (waste_is_in_newest(destination) ? watch_##name : real_##name)(destination, source, third,  \
                                                                              fourth);                     \
    }
COPYING_FUNCTIONS(X) // NOLINT(bugprone-reserved-identifier)
#undef X

static real_function *real_munmap, *real_mprotect, *real_shmat, *real_malloc_usable_size;

static void *replace_munmap(void *start, const void *size, size_t third, size_t fourth)
{
    if (!(tls.mode & (MODE_PRIVATE | MODE_NESTED))) {
        own_mappings_remove(start, (size_t)size);
        waste_protected(start, (size_t)size);
    }
    return real_munmap(start, size, third, fourth);
}

static void *replace_mprotect(void *start, const void *size, size_t protection, size_t fourth)
{
    if (!(protection & PROT_READ))
        waste_protected(start, (size_t)size);
    if (protection & PROT_WRITE && !(tls.mode & (MODE_PRIVATE | MODE_NESTED)))
        own_mappings_allow_writing(start, (size_t)size);
    return real_mprotect(start, size, protection, fourth);
}

static void *replace_shmat(void *id, const void *wanted, size_t flags, size_t fourth)
{
    void *start = real_shmat(id, wanted, flags, fourth);
    struct address_range mapping;
    if (address_space_find((uintptr_t)start, &mapping))
        own_mappings_add(start, mapping.end - (uintptr_t)start, false);
    return start;
}

static void *replace_malloc_usable_size(void *start, const void *second, size_t third, size_t fourth)
{
    void *usable = real_malloc_usable_size(start, second, third, fourth);
    slack_note(start, (size_t)usable);
    return usable;
}

static const struct {
    const char *name, *real_name;
    real_function *replacement, **real;
} functions[] = {
#define X(name, real, length) {#name, #real, replace_##name, &real_##name},
    COPYING_FUNCTIONS(X) X(munmap, munmap, 0) X(mprotect, mprotect, 0) X(shmat, shmat, 0)
        X(malloc_usable_size, malloc_usable_size, 0)
#undef X
};

/* A program may define one of these itself, as a test's mock does, and its libraries must then call that. An
 * undefined symbol is only the PLT entry of a program that was built without PIE. */
static bool is_replaced_by_program(const char *name)
{
    const void *first = next_lookup(RTLD_DEFAULT, name);
    Dl_info info;
    const Elf64_Sym *symbol = NULL;
    return first != next_lookup(RTLD_NEXT, name) &&
           !(dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
             symbol->st_shndx == SHN_UNDEF);
}

void copies_prepare(void)
{
    static bool is_prepared;
    if (is_prepared)
        return;
    is_prepared = true;
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    for (size_t i = 0; i < LENGTH(functions); i++)
        if (!is_replaced_by_program(functions[i].name))
            *functions[i].real = (real_function *)next_lookup(RTLD_NEXT, functions[i].real_name);
    mode_leave(saved);
}

static void *replacement_for(const char *name, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < LENGTH(functions); i++)
        if (strcmp(name, functions[i].name) == 0 && *functions[i].real)
            return (void *)functions[i].replacement;
    return NULL;
}

void copies_redirect(const struct module *module)
{
    got_redirect(module, replacement_for, NULL);
}
