/* The functions through which a program can reach an allocator: their names, and what their arguments mean.
 */
#pragma once

#include "base/common.h"

enum entry_action {
    ENTRY_ALLOCATE,
    ENTRY_ALLOCATE_INTO, /* stores the block through its first argument, and returns 0 or an error */
    ENTRY_NEW,           /* may run a new-handler, and may throw */
    ENTRY_COPY_STRING,   /* `block` is the string, and `size` is the limit on its length if there is one */
    ENTRY_COPY_WIDE_STRING,
    ENTRY_RESOLVE_PATH, /* like realpath, it allocates its result unless `block` is a buffer for it */
    ENTRY_FREE,
    ENTRY_REALLOCATE,
    ENTRY_REALLOCATE_OR_FREE, /* frees the old block if it fails */
    ENTRY_REALLOCATE_INTO,    /* `block` points at the block, and it returns 0 or an error */
    ENTRY_RESIZE,             /* never moves the block, and returns the size that the block now has */
    ENTRY_BOOKKEEPING,        /* allocates only for the allocator's own use */
    ENTRY_SLOW_PATH,          /* is internal, so a call from outside shows that an entry point was missed */
};

/* Where a name comes from. */
enum entry_family {
    FAMILY_C = 1,
    FAMILY_OPERATORS = 2,
    FAMILY_JEMALLOC = 4,
    FAMILY_MIMALLOC = 8,
    FAMILY_TCMALLOC = 16,
};

/* Arguments are numbered from 1, and 0 means that there is no such argument. */
struct entry_point {
    enum entry_action action;
    uint8_t block, size, count; /* the size is multiplied by the count */
    bool needs_wrapper;         /* a plain function of five arguments cannot stand in for it */
    enum entry_family family;
    bool zeroes;   /* the new block is filled with zeros, as calloc's is */
    uint8_t flags; /* jemalloc's flags, which may ask for that */
};

/* Looks a symbol up. jemalloc's names may start with je_, with _rjem_ or with `prefix`, which may be NULL. */
bool entry_point_find(const char *symbol, const char *prefix, struct entry_point *found);

/* For a symbol that `entry_point_find` does not know: its family, if its name suggests that it allocates, and
 * otherwise 0. */
unsigned entry_point_suspect(const char *symbol);

/* Whether a function of a known allocator may map or free memory for the allocator's own use, outside any
 * entry point. */
bool entry_point_is_allocator_code(const char *symbol);
