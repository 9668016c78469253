/* A minimal ELF loader: it searches for the file, maps its segments and applies its relocations. */
#include "elf/private_library.h"

#include "base/memory.h"
#include "runtime/config.h"
#include "runtime/next.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#ifndef DT_RELR
enum { DT_RELRSZ = 35, DT_RELR = 36 };
#endif

extern INTERNAL const Elf64_Ehdr __ehdr_start; // NOLINT(bugprone-reserved-identifier): the linker's

struct library {
    struct module module;
    struct link_map map;
    void *(*import)(const char *);
    char path[PATH_MAX];
};

/* The start of a file, where linkers put the program headers. */
struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[16];
};

static bool read_headers(long fd, struct headers *headers)
{
    const Elf64_Ehdr *file = &headers->file;
    return SYS(pread64, fd, headers, sizeof *headers, 0) == sizeof *headers &&
           memcmp(file->e_ident, __ehdr_start.e_ident, EI_OSABI) == 0 && file->e_type == ET_DYN &&
           file->e_machine == __ehdr_start.e_machine && file->e_phoff == sizeof *file &&
           file->e_phnum <= LENGTH(headers->segments);
}

/* The reserved range is zeroed memory, so a writable segment is read into it, and its .bss needs no work. */
static bool map_segment(long fd, uintptr_t bias, const Elf64_Phdr *segment)
{
    const uintptr_t start = bias + segment->p_vaddr, before = start % getauxval(AT_PAGESZ);
    if (segment->p_flags & PF_W)
        return SYS(pread64, fd, start, segment->p_filesz, segment->p_offset) == (long)segment->p_filesz;
    return SYS(mmap, start - before, before + segment->p_filesz,
               PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0), MAP_PRIVATE | MAP_FIXED, fd,
               segment->p_offset - before) >= 0;
}

static bool map_segments(long fd, const struct headers *headers, struct link_map *map)
{
    const Elf64_Phdr *end = headers->segments + headers->file.e_phnum;
    size_t size = 0;
    for (const Elf64_Phdr *segment = headers->segments; segment < end; segment++)
        if (segment->p_type == PT_LOAD)
            size = segment->p_vaddr + segment->p_memsz;
    if (!(map->l_addr = (uintptr_t)pages_map(size)))
        return false;
    for (const Elf64_Phdr *segment = headers->segments; segment < end; segment++) {
        if (segment->p_type == PT_DYNAMIC)
            map->l_ld = (Elf64_Dyn *)(map->l_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && !map_segment(fd, map->l_addr, segment)) {
            pages_unmap((void *)map->l_addr, size);
            return false;
        }
    }
    return true;
}

static bool try_path(struct library *library, const char *folder, size_t length, const char *name)
{
    library->path[0] = '\0';
    text_append(library->path, length < PATH_MAX ? length + 1 : PATH_MAX, folder);
    text_append(library->path, PATH_MAX, name);
    const long fd = SYS(openat, AT_FDCWD, library->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct headers headers;
    const bool is_mapped = read_headers(fd, &headers) && map_segments(fd, &headers, &library->map);
    SYS(close, fd);
    return is_mapped;
}

/* Tries each folder of a list that is separated by colons, and may be NULL. `name` starts with a slash. */
static bool search_folders(struct library *library, const char *list, const char *name)
{
    for (size_t length; list && *(list += strspn(list, ":")); list += length) {
        length = strcspn(list, ":");
        if (try_path(library, list, length, name))
            return true;
    }
    return false;
}

/* The C library is in a system folder, which the loader searches even if there is no cache. */
static bool search_beside_libc(struct library *library, const char *name)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        const char *file = base_name(map->l_name);
        if (strcmp(file, LIBC_SO) == 0)
            return try_path(library, map->l_name, (size_t)(file - map->l_name), name + 1);
    }
    return false;
}

/* Tries the paths in ldconfig's cache, which holds each of them as a plain string. */
static bool search_cache(struct library *library, const char *name)
{
    struct elf_file cache;
    if (!elf_map("/etc/ld.so.cache", &cache))
        return false;
    bool is_mapped = false;
    const char *end = cache.bytes + cache.size;
    for (const char *at = cache.bytes;
         !is_mapped && (at = memmem(at, (size_t)(end - at), name, strlen(name) + 1)); at++) {
        const char *previous_end = memrchr(cache.bytes, '\0', (size_t)(at - cache.bytes));
        is_mapped = previous_end && try_path(library, "", 0, previous_end + 1);
    }
    elf_close(&cache);
    return is_mapped;
}

static void relocate(const struct relocation *relocation, void *arg)
{
    const struct library *library = arg;
    const Elf64_Sym *symbol = relocation->symbol;
    if (relocation->type == RELOCATION_RELATIVE)
        *relocation->place = library->module.bias + relocation->addend;
    else if (relocation_is_address(relocation) && symbol->st_shndx != SHN_UNDEF)
        *relocation->place = library->module.bias + symbol->st_value + relocation->addend;
    else if (relocation_is_address(relocation))
        *relocation->place = (uintptr_t)library->import(relocation->name) + relocation->addend;
}

/* In DT_RELR, an even entry is the address of a word to relocate. An odd one is a bitmap of the next 63. */
static void relocate_packed(const struct module *module)
{
    const uint64_t *entries = loaded_pointer(module, DT_RELR);
    const size_t count = loaded_value(module, DT_RELRSZ) / sizeof *entries;
    uintptr_t place = module->bias;
    for (size_t i = 0; i < count; i++) {
        const bool is_bitmap = entries[i] & 1;
        const uint64_t bits = is_bitmap ? entries[i] >> 1 : 1;
        place = is_bitmap ? place : module->bias + entries[i];
        for (unsigned bit = 0; bit < (is_bitmap ? 63U : 1U); bit++, place += sizeof place)
            if (bits >> bit & 1)
                *(uintptr_t *)place += module->bias;
    }
}

const struct module *private_library_load(const char *soname, void *(*import)(const char *))
{
    struct library *library = arena_alloc(sizeof *library);
    const char *name = arena_join((const char *[]){"/", soname, NULL});
    const char *folders = environment_find(config.environment, "LD_LIBRARY_PATH");
    if (!library || !(search_folders(library, folders, name) || search_cache(library, name) ||
                      search_beside_libc(library, name)))
        return NULL;
    library->module = (struct module){.map = &library->map, .bias = library->map.l_addr};
    library->import = import;
    relocate_packed(&library->module);
    loaded_each_relocation(&library->module, relocate, library);
    return &library->module;
}

void *private_library_from_libc(const char *name)
{
    return next_lookup(RTLD_NEXT, name);
}
