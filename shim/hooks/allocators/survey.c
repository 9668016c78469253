/* Every module of every run has its imports read here, so that step does as little as it can. */
#include "hooks/allocators/survey.h"

#include "elf/loaded.h"
#include "hooks/allocators/entry_points.h"
#include "hooks/allocators/imports.h"
#include "process/allocator.h"

#include <string.h>

/* Most names differ in the first byte, which saves the call. */
INLINE bool is_named(const char *name, const char *other)
{
    return name[0] == other[0] && strcmp(name, other) == 0;
}

static void note_import(const char *name, void *arg)
{
    struct survey *survey = arg;
    if (name[0] == '_' && name[1] == 'Z')
        return;
    survey->imports_malloc |= is_named(name, "malloc");
    survey->imports_madvise |= is_named(name, "madvise");
    survey->imports_aligned |=
        is_named(name, "posix_memalign") || is_named(name, "aligned_alloc") || is_named(name, "memalign");
    survey->imports_unwinder |= is_named(name, "_Unwind_GetIP");
    survey->imports_rust_library |= is_named(name, "rust_eh_personality");
    survey->imports_dlmopen |= is_named(name, "dlmopen");
    struct entry_point point;
    if (name[0] == '_' && strncmp(name, "__libc_", strlen("__libc_")) == 0)
        survey->imports_internal_name |= entry_point_find(name + strlen("__libc_"), NULL, &point);
    else if (strstr(name, "alloc") || name[2] == '_')
        survey->imports_own_entry_point |= entry_point_find(name, "", &point) && point.family != FAMILY_C;
}

static void note_used_import(const struct relocation *relocation, void *survey)
{
    if (*relocation->name && relocation->symbol->st_shndx == SHN_UNDEF)
        note_import(relocation->name, survey);
}

/* A program may have a tc_new or an mi_free of its own, so only these names prove that an allocator is
 * present. The linker keeps at least one of them if the allocator is used. */
static unsigned family_shown_by(const char *name)
{
    static const struct {
        const char *name;
        enum entry_family family;
    } markers[] = {
        {"mallocx", FAMILY_JEMALLOC},
        {"je_malloc_default", FAMILY_JEMALLOC},
        {"je_malloc", FAMILY_JEMALLOC},
        {"je_mallocx", FAMILY_JEMALLOC},
        {"_rjem_malloc", FAMILY_JEMALLOC},
        {"_rjem_mallocx", FAMILY_JEMALLOC},
        {"mi_malloc", FAMILY_MIMALLOC},
        {"mi_malloc_aligned", FAMILY_MIMALLOC},
        {"_mi_malloc_generic", FAMILY_MIMALLOC},
        {"tc_malloc", FAMILY_TCMALLOC},
    };
    for (size_t i = 0; i < LENGTH(markers); i++)
        if (is_named(name, markers[i].name))
            return markers[i].family;
    return 0;
}

/* The length of what comes before `suffix` at the end of a name, or -1 if the name does not end in it. */
static ptrdiff_t length_before(const char *name, size_t length, const char *suffix)
{
    const ptrdiff_t before = (ptrdiff_t)length - (ptrdiff_t)strlen(suffix);
    return before >= 0 && is_named(name + before, suffix) ? before : -1;
}

/* Newer versions of rustc mangle these names, as _RNv...7___rustc12___rust_alloc. */
static void note_rust_symbol(struct survey *survey, const struct symbol *symbol, size_t length)
{
    static const char *const names[RUST_FUNCTIONS] = {"__rust_alloc", "__rust_alloc_zeroed", "__rust_realloc",
                                                      "__rust_dealloc"};
    const char *name = symbol->name;
    if (name[1] == 'R' && !strstr(name, "7___rustc"))
        return;
    for (size_t i = 0; i < RUST_FUNCTIONS; i++)
        if (length_before(name, length, names[i]) >= 0) {
            survey->rust[i] = *symbol;
            survey->rust[i].name = names[i];
        }
    survey->has_rust_default |= length_before(name, length, "__rdl_alloc") >= 0;
    survey->has_rust_custom |= length_before(name, length, "__rg_alloc") >= 0;
}

static void note_symbol(const struct symbol *symbol, void *arg)
{
    struct survey *survey = arg;
    const char *name = symbol->name;
    if (name[0] == '_' && name[1] == 'Z')
        return;
    const size_t length = strlen(name);
    if (name[0] == '_' && (name[1] == 'R' || name[1] == '_'))
        note_rust_symbol(survey, symbol, length);
    survey->defines_malloc |= is_named(name, "malloc");
    survey->defines_free |= is_named(name, "free");
    const unsigned family = family_shown_by(name);
    survey->families |= family;
    survey->has_global_entry_point |= family && !symbol->is_local && name[0] != '_';
    const ptrdiff_t prefix_length = length_before(name, length, "sdallocx");
    if (prefix_length > 0 && prefix_length < SURVEY_PREFIX_SIZE && !survey->prefix[0]) {
        memcpy(survey->prefix, name, (size_t)prefix_length);
        survey->families |= FAMILY_JEMALLOC;
    }
}

struct survey survey_module(struct module *module)
{
    struct survey survey = {.module = module};
    imports_each(module, note_import, &survey);
    /* mold keeps the imports of code that it discarded. The check of a Rust allocator needs the real ones. */
    if (survey.imports_unwinder) {
        survey.imports_aligned = survey.imports_own_entry_point = false;
        loaded_each_relocation(module, note_used_import, &survey);
    }
    /* A program that does not import malloc may have one that it does not export. */
    if (survey.imports_madvise || survey.imports_unwinder || survey.imports_rust_library ||
        (module->is_program && !survey.imports_malloc) || module->map == allocator.library ||
        ((module->is_apart || module->is_deep) && loaded_find_symbol(module, "malloc")))
        survey.symbols = symbols_each(module, note_symbol, &survey);
    return survey;
}
