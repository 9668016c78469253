/* Maps libunwind with elf/private_library.h, and supplies the functions that it imports.
 *
 * Linking it or opening it with dlopen would harm the program. Its _Unwind_ functions would displace
 * libgcc's, its thread-local variables would enlarge what each thread allocates, and it opens a pipe and
 * changes the signal mask. */
#include "stacks/libunwind.h"

#include "base/fault.h"
#include "base/memory.h"
#include "elf/private_library.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* libunwind's names are macros for symbols that hold the processor's name, such as _Ux86_64_get_reg. */
#define QUOTE(name) #name
#define EXPANDED(name) QUOTE(name)
#define SONAME "libunwind-" EXPANDED(UNW_TARGET) ".so.8"
#define FIND(library, pointer, name) \
    ((pointer) = (__typeof__(pointer))loaded_find_symbol(library, EXPANDED(name)))

static void *private_calloc(size_t count, size_t size)
{
    return arena_alloc(count * size);
}

static void *private_mmap(void *address, size_t size)
{
    (void)address;
    void *pages = pages_map(size);
    return pages ? pages : (void *)-1;
}

/* From version 1.7, libunwind maps its memory through syscall(2). */
static long private_syscall(long number, void *address, size_t size)
{
    return number == SYS_mmap ? (long)private_mmap(address, size) : -1;
}

/* Stands for every other import. Those that are reached are mutexes and signal masks, which the shim's lock
 * makes needless, and the pipe that serves only the local address space. */
static long do_nothing(void)
{
    return 0;
}

static void *find_import(const char *name)
{
    const struct {
        const char *name;
        void *function;
    } imports[] = {
        {"malloc", arena_alloc},      {"calloc", private_calloc},
        {"mmap", private_mmap},       {"mmap64", private_mmap},
        {"syscall", private_syscall}, {"getpagesize", getpagesize},
        {"sysconf", sysconf},         {"memcpy", memcpy},
        {"memmove", memmove},         {"memset", memset},
        {"__memcpy_chk", memcpy},     {"__memmove_chk", memmove},
        {"__memset_chk", memset},     {"__errno_location", __errno_location},
    };
    for (size_t i = 0; i < LENGTH(imports); i++)
        if (strcmp(name, imports[i].name) == 0)
            return imports[i].function;
    return do_nothing;
}

static bool load(struct libunwind *libunwind, const unw_accessors_t *accessors)
{
    /* A later version with the same soname copies a longer list of accessors, so null pointers follow. */
    struct {
        unw_accessors_t known;
        void *later[16];
    } padded = {.known = *accessors};
    __typeof__(unw_create_addr_space) *create_addr_space;
    const struct module *library = private_library_load(SONAME, find_import);
    return library && FIND(library, create_addr_space, unw_create_addr_space) &&
           FIND(library, libunwind->init_remote, unw_init_remote) &&
           FIND(library, libunwind->reg_states_iterate, unw_reg_states_iterate) &&
           FIND(library, libunwind->apply_reg_state, unw_apply_reg_state) &&
           FIND(library, libunwind->is_signal_frame, unw_is_signal_frame) &&
           FIND(library, libunwind->get_reg, unw_get_reg) &&
           FIND(library, libunwind->search_unwind_table, UNW_OBJ(dwarf_search_unwind_table)) &&
           (libunwind->space = create_addr_space(&padded.known, 0));
}

const struct libunwind *libunwind_load(const unw_accessors_t *accessors)
{
    static struct libunwind libunwind;
    static bool tried;
    if (!tried && !load(&libunwind, accessors))
        fault_set(FAULT_NO_STACKS,
                  SONAME " is missing, or is not libunwind 1.3 or later; install the package "
                         "libunwind8, or put the library's folder in LD_LIBRARY_PATH");
    tried = true;
    return libunwind.space ? &libunwind : NULL;
}
