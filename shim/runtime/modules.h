/* The objects that this process has loaded, found without the loader's lock, which a thread that is waiting
 * for the caller may hold. Call these under the shim's lock. */
#pragma once

#include "base/common.h"

#include <elf.h>

struct link_map;
struct r_debug;
struct symbols;

struct module {
    struct module *next;        /* in order of discovery */
    const struct link_map *map; /* NULL while it is unloaded */
    uintptr_t bias;             /* run-time address less file address */
    const char *path;
    const char *build_id;    /* in hex, or NULL */
    const void *note;        /* the build ID where it is loaded, ... */
    size_t note_length;      /* ... its length ... */
    uint64_t note_offset;    /* ... and its place in the file */
    struct symbols *symbols; /* see elf/symbols.h */
    uint32_t id;
    bool is_program;
    bool is_apart;     /* it is in another namespace than the program, as after dlmopen */
    bool is_deep;      /* it was loaded with RTLD_DEEPBIND; see hooks/allocators/binding.h */
    bool is_surveyed;  /* it has been searched for allocators since it was last loaded */
    bool must_be_kept; /* see hooks/allocators/plugin_operators.h */
};

/* Every module seen so far, loaded or not. */
struct module *modules_first(void);

/* Adds the modules that are loaded now. Returns false, having done nothing, during a dlclose. */
bool modules_scan(void);

/* Whether the dlopen of one of the loader's entries has gone too far to fail and unmap it. Before glibc 2.35
 * this can tell only that it is still mapped. */
bool modules_is_complete(const struct link_map *map);

/* The module for one of the loader's entries, or NULL if memory ran out. */
struct module *modules_find(const struct link_map *map);

/* Whether one of the loader's entries is the kernel's vDSO, which has no module. */
bool modules_is_vdso(const struct link_map *map);

/* The module that contains an address, or NULL. */
struct module *modules_containing(uintptr_t address);

/* The loader's state for the namespace after `previous`, or NULL. With NULL, it gives the program's. Before
 * glibc 2.35 that is the only one to be seen. */
const struct r_debug *modules_next_namespace(const struct r_debug *previous);

/* How many other namespaces have been made that modules_next_namespace does not give. Needs no lock. */
size_t modules_count_unlisted_namespaces(void);

/* Marks the module of a link_map as unloaded, and returns it, or NULL if there is none. */
struct module *modules_forget(const void *map);

/* Call this before and after a dlclose, during which the loader's list cannot be followed. */
void modules_closing(bool begins);

/* The program headers of one of the loader's entries, or NULL with a count of 0. */
const Elf64_Phdr *modules_program_headers(const struct link_map *map, size_t *count);

/* The path of the executable. */
const char *modules_program_path(void);

/* Finds the module that contains an address, or returns false. Before glibc 2.35 this walks the loader's
 * list. With threads, that is safe only under the lock and with stacks on, because only then does the shim
 * hold up the loader's free of a link_map. */
struct mapping {
    const struct link_map *map;
    uintptr_t start, end;
    const uint8_t *eh_frame_hdr;
};
bool modules_find_mapping(uintptr_t address, struct mapping *mapping);

/* In a forked child: ends any dlclose that one of the parent's other threads was in. */
void modules_reset(void);
