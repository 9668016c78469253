/* Follows the loader's list of objects, and keeps the path and build ID of each. */
#include "runtime/modules.h"

#include "base/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

enum { LONGEST_BUILD_ID = 64 };

static struct module *first;
static unsigned closing;

struct module *modules_first(void)
{
    return first;
}

const char *modules_program_path(void)
{
    static char path[PATH_MAX];
    if (!path[0] && SYS(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1) <= 0)
        text_append(path, sizeof path, (const char *)getauxval(AT_EXECFN));
    return path;
}

const Elf64_Phdr *modules_program_headers(const struct link_map *map, size_t *count)
{
    if (map == _r_debug.r_map) {
        *count = getauxval(AT_PHNUM);
        return (const Elf64_Phdr *)getauxval(AT_PHDR);
    }
    struct mapping mapping;
    const Elf64_Ehdr *header =
        (void *)(modules_find_mapping((uintptr_t)map->l_ld, &mapping) ? mapping.start : map->l_addr);
    *count = header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 ? header->e_phnum : 0;
    return *count ? (const Elf64_Phdr *)((const char *)header + header->e_phoff) : NULL;
}

/* Searches for the note's header instead of walking the notes. mold puts notes with alignments of 4 and 8 in
 * one segment, so the segment's alignment does not say how each is padded. */
static void find_build_id(struct module *module, const Elf64_Phdr *segment)
{
    const char *notes = (const char *)(module->bias + segment->p_vaddr);
    const size_t header_size = sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU;
    for (size_t at = 0; !module->note && at + header_size <= segment->p_filesz; at += sizeof(Elf64_Word)) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 && note->n_descsz <= LONGEST_BUILD_ID &&
            at + header_size + note->n_descsz <= segment->p_filesz) {
            module->note = notes + at + header_size;
            module->note_length = note->n_descsz;
            module->note_offset = segment->p_offset + at + header_size;
        }
    }
}

/* Adds a module, or reuses the entry of the same file if that was loaded before and then unloaded. */
static struct module *add_module(struct module found, const char *path, const char *build_id)
{
    struct module **link = &first;
    for (; *link; link = &(*link)->next, found.id++) {
        struct module *old = *link;
        if (!old->map && old->build_id && strcmp(old->build_id, build_id) == 0 &&
            strcmp(old->path, path) == 0) {
            old->bias = found.bias;
            old->note = found.note;
            old->map = found.map;
            old->is_apart = found.is_apart;
            old->is_surveyed = old->is_deep = false;
            return old;
        }
    }
    struct module *module = arena_alloc(sizeof *module);
    found.path = arena_copy(path, strlen(path));
    found.build_id = *build_id ? arena_copy(build_id, strlen(build_id)) : NULL;
    if (!module || !found.path)
        return NULL;
    *module = found;
    STORE_RELEASE(*link, module);
    return module;
}

struct module *modules_find(const struct link_map *map)
{
    for (struct module *module = first; module; module = module->next)
        if (module->map == map && module->bias == map->l_addr)
            return module;

    struct module found = {.map = map, .bias = map->l_addr, .is_program = map == _r_debug.r_map};
    const struct link_map *head = map;
    while (head->l_prev)
        head = head->l_prev;
    found.is_apart = head != _r_debug.r_map;
    size_t count;
    const Elf64_Phdr *segments = modules_program_headers(map, &count);
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_NOTE)
            find_build_id(&found, &segments[i]);
    char build_id[2 * LONGEST_BUILD_ID + 1] = "", path[PATH_MAX] = "";
    for (size_t i = 0; i < found.note_length; i++)
        text_append_number(build_id, sizeof build_id, ((const uint8_t *)found.note)[i], 16, 2);

    const char *name = found.is_program ? modules_program_path() : map->l_name;
    if (name[0] != '/' && strchr(name, '/') && SYS(getcwd, path, sizeof path) > 0)
        text_append(path, sizeof path, "/");
    text_append(path, sizeof path, name);
    return add_module(found, path, build_id);
}

struct module *modules_containing(uintptr_t address)
{
    struct mapping mapping;
    return modules_find_mapping(address, &mapping) ? modules_find(mapping.map) : NULL;
}

/* This is glibc's struct r_debug_extended, which older headers lack. */
struct namespace_state {
    struct r_debug base;
    const struct r_debug *next;
};

/* A program that refers to _r_debug may have a copy relocation for it, which the loader does not update. */
static const struct r_debug *first_namespace(void)
{
    for (const Elf64_Dyn *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr)
            return (const struct r_debug *)entry->d_un.d_ptr;
    return &_r_debug;
}

const struct r_debug *modules_next_namespace(const struct r_debug *previous)
{
    if (!previous)
        return first_namespace();
    return previous->r_version >= 2 ? ((const struct namespace_state *)previous)->next : NULL;
}

/* The loader's data has a struct r_debug for each namespace, which is filled in when that is first used. */
size_t modules_count_unlisted_namespaces(void)
{
    const struct r_debug *own = first_namespace();
    const Elf64_Ehdr *loader = (const Elf64_Ehdr *)own->r_ldbase;
    size_t count = 0;
    for (size_t i = 0; loader && own->r_version < 2 && i < loader->e_phnum; i++) {
        const Elf64_Phdr *segment = (const Elf64_Phdr *)(own->r_ldbase + loader->e_phoff) + i;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        const uintptr_t start = own->r_ldbase + segment->p_vaddr, end = start + segment->p_memsz;
        for (uintptr_t at = start & -sizeof at; at + sizeof *own <= end; at += sizeof at) {
            const struct r_debug *state = (const struct r_debug *)at;
            count += state != own && state->r_brk == own->r_brk && state->r_ldbase == own->r_ldbase;
        }
    }
    return count;
}

bool modules_is_vdso(const struct link_map *map)
{
    return map->l_addr && map->l_addr == getauxval(AT_SYSINFO_EHDR);
}

/* The vDSO belongs to the kernel, not to the build. Another namespace has a second entry for the loader. */
static bool is_listed(const struct link_map *map, const struct r_debug *state)
{
    return !modules_is_vdso(map) && (state->r_map == _r_debug.r_map || map->l_addr != _r_debug.r_ldbase);
}

bool modules_scan(void)
{
    if (closing > 0 || !_r_debug.r_map)
        return false;
    for (const struct r_debug *state = NULL; (state = modules_next_namespace(state));)
        for (const struct link_map *map = state->r_map; map && state->r_state == RT_CONSISTENT;
             map = map->l_next)
            if (is_listed(map, state) && modules_is_complete(map))
                modules_find(map);
    return true;
}

struct module *modules_forget(const void *map)
{
    for (struct module *module = first; module; module = module->next)
        if (module->map == map) {
            module->map = NULL;
            return module;
        }
    return NULL;
}

static bool is_loaded(const struct module *module)
{
    for (const struct r_debug *state = NULL; (state = modules_next_namespace(state));)
        for (const struct link_map *map = state->r_map; map; map = map->l_next)
            if (map == module->map)
                return true;
    return false;
}

void modules_closing(bool begins)
{
    if (begins) {
        modules_scan();
        closing++;
    } else if (closing == 0 || --closing == 0) {
        for (struct module *module = first; module; module = module->next)
            if (module->map && !is_loaded(module))
                module->map = NULL;
    }
}

void modules_reset(void)
{
    if (closing == 0)
        return;
    closing = 1;
    modules_closing(false);
}
