/* What a module's imports and symbols say about the allocators in it. */
#pragma once

#include "elf/symbols.h"

enum { SURVEY_PREFIX_SIZE = 64 };

/* The functions behind every allocation of Rust code. */
enum rust_function { RUST_ALLOC, RUST_ALLOC_ZEROED, RUST_REALLOC, RUST_DEALLOC, RUST_FUNCTIONS };

struct survey {
    struct module *module;
    struct survey *next;

    bool imports_malloc;
    bool imports_madvise;         /* as each of the known allocators does */
    bool imports_aligned;         /* a function of the C library that allocates with an alignment */
    bool imports_own_entry_point; /* of one of the known allocators */
    bool imports_unwinder;        /* as Rust's standard library does, to print a backtrace */
    bool imports_rust_library;
    bool imports_internal_name; /* such as __libc_malloc */
    bool imports_dlmopen;

    enum symbol_table symbols; /* SYMBOLS_NONE also if there was no need to read them */
    bool defines_malloc, defines_free;
    unsigned families;               /* the known allocators that it holds, from enum entry_family */
    bool has_global_entry_point;     /* mold, LTO and version scripts may have made them all local */
    char prefix[SURVEY_PREFIX_SIZE]; /* that jemalloc was configured with */

    struct symbol rust[RUST_FUNCTIONS]; /* the address is 0 for one that is absent */
    bool has_rust_default, has_rust_custom;
};

/* Under the lock. */
struct survey survey_module(struct module *module);
