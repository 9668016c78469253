/* Finds the module that holds an address. glibc has a lock-free function for that since version 2.35. Before
 * that it has only dl_iterate_phdr, which takes the loader's lock, so the loader's list is searched instead.
 */
#include "base/memory.h"
#include "runtime/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#ifndef HAVE_DL_FIND_OBJECT
#define HAVE_DL_FIND_OBJECT __GLIBC_PREREQ(2, 35)
#endif

#if HAVE_DL_FIND_OBJECT

bool modules_find_mapping(uintptr_t address, struct mapping *mapping)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *mapping = (struct mapping){found.dlfo_link_map, (uintptr_t)found.dlfo_map_start,
                                (uintptr_t)found.dlfo_map_end, found.dlfo_eh_frame};
    return true;
}

/* dlopen tells _dl_find_object of a module only once it can no longer fail. */
bool modules_is_complete(const struct link_map *map)
{
    struct dl_find_object found;
    return _dl_find_object(map->l_ld, &found) == 0;
}

#else

static bool segments_hold(const struct link_map *map, const Elf64_Phdr *segments, size_t count,
                          uintptr_t address, struct mapping *mapping)
{
    struct mapping found = {map, .start = UINTPTR_MAX};
    for (size_t i = 0; i < count; i++) {
        const uintptr_t start = map->l_addr + segments[i].p_vaddr, end = start + segments[i].p_memsz;
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            found.eh_frame_hdr = (const uint8_t *)start;
        if (segments[i].p_type == PT_LOAD) {
            found.start = start < found.start ? start : found.start;
            found.end = end > found.end ? end : found.end;
        }
    }
    if (address < found.start || address >= found.end)
        return false;
    *mapping = found;
    return true;
}

/* A library's ELF header lies at its load address. Only the nearest library's is read: dlclose unmaps a
 * library before it takes it off the list, but not one whose code is running. */
bool modules_find_mapping(uintptr_t address, struct mapping *mapping)
{
    const struct link_map *program = _r_debug.r_map, *nearest = NULL;
    if (!program)
        return false;
    if (segments_hold(program, (const Elf64_Phdr *)getauxval(AT_PHDR), getauxval(AT_PHNUM), address, mapping))
        return true;
    for (const struct link_map *map = program->l_next; map; map = LOAD_ACQUIRE(map->l_next))
        if (map->l_addr <= address && (!nearest || map->l_addr >= nearest->l_addr))
            nearest = map;
    if (!nearest || !address_is_readable(nearest->l_addr))
        return false;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)nearest->l_addr;
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           segments_hold(nearest, (const Elf64_Phdr *)(nearest->l_addr + header->e_phoff), header->e_phnum,
                         address, mapping);
}

bool modules_is_complete(const struct link_map *map)
{
    return address_is_readable((uintptr_t)map->l_ld);
}

#endif
