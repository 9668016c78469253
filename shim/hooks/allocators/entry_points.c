/* The names of the entry points of C, C++, jemalloc, mimalloc and tcmalloc. */
#include "hooks/allocators/entry_points.h"

#include "runtime/next.h"

#include <string.h>

enum {
    C = FAMILY_C,
    JE = FAMILY_JEMALLOC,
    MI = FAMILY_MIMALLOC,
    TC = FAMILY_TCMALLOC,
    ALL = C | JE | MI | TC,
};

/* A name without its family's prefix. */
struct stem {
    const char *name;
    unsigned families;
    enum entry_action action;
    uint8_t block, size, count, flags;
    bool needs_wrapper;
};

static const struct stem stems[] = {
    {"malloc", ALL, ENTRY_ALLOCATE, .size = 1},
    {"calloc", ALL, ENTRY_ALLOCATE, .count = 1, .size = 2},
    {"aligned_alloc", ALL, ENTRY_ALLOCATE, .size = 2},
    {"memalign", ALL, ENTRY_ALLOCATE, .size = 2},
    {"valloc", ALL, ENTRY_ALLOCATE, .size = 1},
    {"pvalloc", ALL, ENTRY_ALLOCATE, .size = 1},
    {"posix_memalign", ALL, ENTRY_ALLOCATE_INTO, .block = 1, .size = 3},
    {"strdup", C | MI, ENTRY_COPY_STRING, .block = 1},
    {"strndup", C | MI, ENTRY_COPY_STRING, .block = 1, .size = 2},
    {"free", ALL, ENTRY_FREE, .block = 1},
    {"cfree", ALL, ENTRY_FREE, .block = 1},
    {"free_sized", ALL, ENTRY_FREE, .block = 1},
    {"free_aligned_sized", ALL, ENTRY_FREE, .block = 1},
    {"realloc", ALL, ENTRY_REALLOCATE, .block = 1, .size = 2},
    {"reallocarray", ALL, ENTRY_REALLOCATE, .block = 1, .count = 2, .size = 3},
    {"reallocf", C | MI, ENTRY_REALLOCATE_OR_FREE, .block = 1, .size = 2},
    {"reallocarr", C | MI, ENTRY_REALLOCATE_INTO, .block = 1, .count = 2, .size = 3},

    {"mallocx", JE, ENTRY_ALLOCATE, .size = 1, .flags = 2},
    {"rallocx", JE, ENTRY_REALLOCATE, .block = 1, .size = 2},
    {"xallocx", JE, ENTRY_RESIZE, .block = 1, .size = 2},
    {"dallocx", JE, ENTRY_FREE, .block = 1},
    {"sdallocx", JE, ENTRY_FREE, .block = 1},
    {"malloc_default", JE, ENTRY_SLOW_PATH, .needs_wrapper = true},
    /* The jemalloc that comes with Redis 8 also reports the usable size. */
    {"malloc_with_usize", JE, ENTRY_ALLOCATE, .size = 1},
    {"calloc_with_usize", JE, ENTRY_ALLOCATE, .count = 1, .size = 2},
    {"realloc_with_usize", JE, ENTRY_REALLOCATE, .block = 1, .size = 2},
    {"free_with_usize", JE, ENTRY_FREE, .block = 1},

    {"new", MI | TC, ENTRY_NEW, .size = 1},
    {"newarray", TC, ENTRY_NEW, .size = 1},
    {"malloc_skip_new_handler", TC, ENTRY_ALLOCATE, .size = 1},
    {"delete", TC, ENTRY_FREE, .block = 1},
    {"deletearray", TC, ENTRY_FREE, .block = 1},

    {"zalloc", MI, ENTRY_ALLOCATE, .size = 1},
    {"mallocn", MI, ENTRY_ALLOCATE, .count = 1, .size = 2},
    {"new_n", MI, ENTRY_NEW, .count = 1, .size = 2},
    {"alloc_new", MI, ENTRY_NEW, .size = 1},
    {"alloc_new_n", MI, ENTRY_NEW, .count = 1, .size = 2},
    {"mbsdup", MI, ENTRY_COPY_STRING, .block = 1},
    {"wcsdup", MI, ENTRY_COPY_WIDE_STRING, .block = 1},
    {"realpath", MI, ENTRY_RESOLVE_PATH, .block = 2},
    {"free_size", MI, ENTRY_FREE, .block = 1},
    /* These forms also report the block's usable size. */
    {"umalloc", MI, ENTRY_ALLOCATE, .size = 1},
    {"uzalloc", MI, ENTRY_ALLOCATE, .size = 1},
    {"ucalloc", MI, ENTRY_ALLOCATE, .count = 1, .size = 2},
    {"urealloc", MI, ENTRY_REALLOCATE, .block = 1, .size = 2},
    {"ufree", MI, ENTRY_FREE, .block = 1},

    {"rezalloc", MI, ENTRY_REALLOCATE, .block = 1, .size = 2},
    {"reallocn", MI, ENTRY_REALLOCATE, .block = 1, .count = 2, .size = 3},
    {"recalloc", MI, ENTRY_REALLOCATE, .block = 1, .count = 2, .size = 3, .needs_wrapper = true},
    {"aligned_recalloc", MI, ENTRY_REALLOCATE, .block = 1, .count = 2, .size = 3},
    {"aligned_offset_recalloc", MI, ENTRY_REALLOCATE, .block = 1, .count = 2, .size = 3},
    {"new_realloc", MI, ENTRY_REALLOCATE, .block = 1, .size = 2, .needs_wrapper = true},
    {"new_reallocn", MI, ENTRY_REALLOCATE, .block = 1, .count = 2, .size = 3, .needs_wrapper = true},
};

/* mimalloc and tcmalloc add these to a stem. They change no argument, and at most add some at the end. */
static const char *const variants[] = {"_small",           "_aligned", "_aligned_at",   "_nothrow",
                                       "_aligned_nothrow", "_sized",   "_sized_aligned"};

/* These names of mimalloc do not follow from its stems. */
static const struct stem mimalloc_names[] = {
    {"mi_heap_new", MI, ENTRY_BOOKKEEPING, .needs_wrapper = true},
    {"mi_heap_new_ex", MI, ENTRY_BOOKKEEPING, .needs_wrapper = true},
    {"mi_heap_new_in_arena", MI, ENTRY_BOOKKEEPING, .needs_wrapper = true},
    {"mi_heap_delete", MI, ENTRY_BOOKKEEPING, .needs_wrapper = true},
    {"mi_heap_destroy", MI, ENTRY_BOOKKEEPING, .needs_wrapper = true},
    {"mi_heap_theap", MI, ENTRY_BOOKKEEPING, .needs_wrapper = true},
    {"mi_subproc_new", MI, ENTRY_BOOKKEEPING, .needs_wrapper = true},
    {"mi_subproc_destroy", MI, ENTRY_BOOKKEEPING, .needs_wrapper = true},
    {"_mi_malloc_generic", MI, ENTRY_SLOW_PATH, .needs_wrapper = true},
};

/* MallocExtension::Register, with which tcmalloc starts. It allocates a default object, and then loses it. */
static const struct stem tcmalloc_start = {"_ZN15MallocExtension8RegisterEPS_", TC, ENTRY_BOOKKEEPING,
                                           .needs_wrapper = true};

/* What follows `prefix` in `text`, or NULL. This runs for every symbol, and most differ in the first byte. */
INLINE const char *after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

static bool is_variant(const char *suffix)
{
    for (size_t i = 0; i < LENGTH(variants); i++)
        if (strcmp(suffix, variants[i]) == 0)
            return true;
    return false;
}

static bool find_in(const struct stem *table, size_t length, const char *name, enum entry_family family,
                    struct entry_point *found)
{
    for (const struct stem *stem = table; name && stem < table + length; stem++) {
        const char *suffix = stem->families & family ? after(name, stem->name) : NULL;
        if (suffix && (!*suffix || (family & (MI | TC) && is_variant(suffix)))) {
            *found =
                (struct entry_point){stem->action,
                                     stem->block,
                                     stem->size,
                                     stem->count,
                                     stem->needs_wrapper,
                                     family,
                                     .zeroes = strstr(stem->name, "calloc") || strstr(stem->name, "zalloc"),
                                     .flags = stem->flags};
            return true;
        }
    }
    return false;
}

static bool find_stem(const char *name, enum entry_family family, struct entry_point *found)
{
    return name && find_in(stems, LENGTH(stems), name, family, found);
}

static bool find_operator(const char *symbol, struct entry_point *found)
{
    for (size_t i = 0; (symbol[2] == 'n' || symbol[2] == 'd') && i < OPERATORS; i++)
        if (strcmp(symbol, operator_names[i]) == 0) {
            const bool is_new = symbol[2] == 'n';
            *found = (struct entry_point){is_new ? ENTRY_NEW : ENTRY_FREE, .block = !is_new, .size = is_new,
                                          .family = FAMILY_OPERATORS};
            return true;
        }
    return false;
}

static bool find_in_mimalloc(const char *symbol, struct entry_point *found)
{
    if (find_in(mimalloc_names, LENGTH(mimalloc_names), symbol, FAMILY_MIMALLOC, found))
        return true;
    const char *heap_stem = after(symbol, "mi_heap_");
    heap_stem = heap_stem ? heap_stem : after(symbol, "mi_theap_");
    if (!find_stem(heap_stem ? heap_stem : after(symbol, "mi_"), FAMILY_MIMALLOC, found))
        return false;
    if (heap_stem) {
        /* The heap is the first argument, which shifts the others. mi_heap_free is internal, and frees a
         * heap. */
        found->block = (uint8_t)(found->block ? found->block + 1 : 0);
        found->size = (uint8_t)(found->size ? found->size + 1 : 0);
        found->count = (uint8_t)(found->count ? found->count + 1 : 0);
    }
    return !heap_stem || found->action != ENTRY_FREE;
}

bool entry_point_find(const char *symbol, const char *prefix, struct entry_point *found)
{
    if (after(symbol, "_Z"))
        return find_operator(symbol, found) || find_in(&tcmalloc_start, 1, symbol, FAMILY_TCMALLOC, found);
    if (after(symbol, "mi_") || after(symbol, "_mi_"))
        return find_in_mimalloc(symbol, found);
    /* jemalloc's internal names have a second je_ after the prefix that it was configured with. */
    const char *prefixed = prefix && *prefix ? after(symbol, prefix) : NULL;
    prefixed = prefixed ? prefixed : after(symbol, "_rjem_");
    const char *internal = after(prefixed ? prefixed : symbol, "je_");
    if (prefixed || internal)
        return find_stem(internal ? internal : prefixed, FAMILY_JEMALLOC, found);
    return find_stem(after(symbol, "tc_"), FAMILY_TCMALLOC, found) || find_stem(symbol, FAMILY_C, found) ||
           (prefix && !*prefix && find_stem(symbol, FAMILY_JEMALLOC, found));
}

static bool has_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

unsigned entry_point_suspect(const char *symbol)
{
    static const char *const allocating[] = {"alloc", "new", "dup", NULL};
    static const char *const queries[] = {"malloc_size", "_usable_size", "_good_size", "nallocx",
                                          "_stats",      "_new_mode",    NULL};
    const unsigned family = after(symbol, "mi_") ? MI : after(symbol, "tc_") ? TC : 0;
    return family && has_any(symbol, allocating) && !has_any(symbol, queries) ? family : 0;
}

bool entry_point_is_allocator_code(const char *symbol)
{
    static const char *const in_jemalloc[] = {"pages_map",        "pages_boot",  "pages_commit",
                                              "pages_decommit",   "pages_purge", "extent_dss",
                                              "extent_alloc_dss", NULL};
    /* tcmalloc maps memory only during a call of one of its entry points. */
    if (after(symbol, "_Z") || after(symbol, "_R"))
        return false;
    return after(symbol, "mi_") || after(symbol, "_mi_") || after(symbol, "unix_mmap") ||
           has_any(symbol, in_jemalloc);
}
