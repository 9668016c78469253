/* Chooses which of a module's functions are entry points, and hooks each address once. */
#include "hooks/allocators/linked.h"

#include "base/fault.h"
#include "base/memory.h"
#include "base/table.h"
#include "hooks/allocators/allocator_code.h"
#include "hooks/allocators/destroyed_heaps.h"
#include "hooks/allocators/entry_hooks.h"
#include "hooks/allocators/unknown_entries.h"
#include "hooks/allocators/usable_size.h"
#include "hooks/mapping.h"
#include "process/allocator.h"
#include "runtime/config.h"
#include "runtime/next.h"
#include "waste/leaks.h"

#include <string.h>

struct hooking {
    const struct survey *survey;
    unsigned families;    /* whose names are entry points in this module */
    const char *refusal;  /* the first, or NULL */
    bool hooked_operator; /* operator new is among them */
};

/* The addresses that have been hooked in the current module. Several names often share one. */
static struct table hooked;

/* The library that the shim's malloc forwards to needs hooks only if some module calls its own entry points,
 * such as mallocx. Until then, a failure to hook it is no fault. */
static const char *library_refusal;
static bool library_is_used_directly;

static bool is_library_behind_shim(const struct survey *survey)
{
    return survey->module->map == allocator.library;
}

/* Whether calls can reach this module's malloc without passing through the shim's. The shim's takes
 * precedence over one that an ordinary library exports. */
static bool has_own_malloc(const struct survey *survey)
{
    return survey->defines_malloc && survey->defines_free && !is_library_behind_shim(survey) &&
           (survey->module->is_program || survey->families || survey->module->is_apart ||
            survey->module->is_deep);
}

static void refuse_if_library_is_used(void)
{
    if (library_refusal && library_is_used_directly)
        fault_set(FAULT_UNCOUNTED, library_refusal);
}

static bool is_stripped_program(const struct survey *survey)
{
    return survey->module->is_program && survey->symbols != SYMBOLS_ALL;
}

void linked_check_symbols(const struct survey *survey)
{
    library_is_used_directly |= survey->imports_own_entry_point && !is_library_behind_shim(survey);
    refuse_if_library_is_used();
    if (is_stripped_program(survey) && (survey->families || allocator.is_in_program))
        fault_set(FAULT_UNCOUNTED, allocator_code_lacks_symbols(survey->module, survey->symbols));
    else if (is_library_behind_shim(survey) || (survey->families && survey->symbols != SYMBOLS_ALL))
        allocator_code_add_module(survey->module);
    else if (survey->imports_madvise && survey->symbols != SYMBOLS_ALL)
        allocator_code_add_suspect(survey->module, survey->symbols);
}

bool linked_needs_hooks(const struct survey *survey)
{
    return !is_stripped_program(survey) && (survey->families || has_own_malloc(survey));
}

/* Points the shim's malloc and operators at the trampoline, since they count their calls already. */
static void bypass_hook(uintptr_t address, void *original)
{
    void **const functions[] = {(void **)&next.malloc, (void **)&next.free, (void **)&next.calloc,
                                (void **)&next.realloc};
    for (size_t i = 0; i < LENGTH(functions); i++)
        if ((uintptr_t)*functions[i] == address)
            *functions[i] = original;
    for (size_t i = 0; i < OPERATORS; i++)
        if ((uintptr_t)next.operators[i] == address)
            next.operators[i] = original;
}

/* Returns true only the first time that it is given an address. */
static bool claim(const struct symbol *symbol)
{
    return !table_find(&hooked, symbol->address, 1) && table_put(&hooked, symbol->address, 1, &hooked);
}

static const char *hook_entry_point(struct hooking *hooking, const struct symbol *symbol)
{
    const struct survey *survey = hooking->survey;
    struct entry_point point;
    if (!entry_point_find(symbol->name, survey->prefix, &point) || !(point.family & hooking->families))
        return NULL;
    hooking->hooked_operator |= point.family == FAMILY_OPERATORS;
    if (!claim(symbol))
        return NULL;
    if (point.action == ENTRY_SLOW_PATH)
        return unknown_entries_watch_slow_path(symbol, survey->module);
    /* With -fipa-ra, a caller may rely on a small allocator in its own file leaving registers alone. The
     * known allocators call into other files, so their callers cannot. */
    const bool keeps_registers = !survey->families || !survey->imports_madvise;
    void *original;
    const char *refusal = entry_hook(symbol, &point, keeps_registers, &original);
    if (!refusal)
        bypass_hook(symbol->address, original);
    if (!refusal || point.action != ENTRY_FREE || symbol->size != 1)
        return refusal;
    /* A free of one byte can only return. It releases nothing, so it may stay unhooked, but then every block
     * would look like a leak. */
    leaks_give_up();
    return NULL;
}

static void consider(const struct symbol *symbol, void *arg)
{
    struct hooking *hooking = arg;
    const struct survey *survey = hooking->survey;
    if (survey->families && entry_point_is_allocator_code(symbol->name))
        allocator_code_add_function(survey->module, symbol);
    if (config.waste && usable_size_is_told_by(symbol) && claim(symbol))
        usable_size_watch(symbol);
    const char *refusal = hook_entry_point(hooking, symbol);
    if (!refusal && survey->families & FAMILY_TCMALLOC && survey->module->is_program)
        refusal = mapping_take_over(symbol);
    if (refusal && !hooking->refusal)
        hooking->refusal = arena_join((const char *[]){symbol->name, " in ", base_name(survey->module->path),
                                                       " cannot be hooked, because ", refusal, NULL});
}

/* This comes after the known entry points, since it may be another name for one of them. */
static void consider_unknown(const struct symbol *symbol, void *arg)
{
    struct hooking *hooking = arg;
    const bool is_internal =
        (symbol->is_local && hooking->survey->has_global_entry_point) || strchr(symbol->name, '.');
    if (!is_internal && entry_point_suspect(symbol->name) & hooking->families && claim(symbol))
        unknown_entries_watch(symbol, hooking->survey->module);
}

static unsigned families_to_hook(const struct survey *survey)
{
    if (is_library_behind_shim(survey))
        return survey->families;
    /* The known allocators' operators need not call malloc. jemalloc has them even under a prefix. */
    const bool has_operators =
        survey->families & FAMILY_JEMALLOC || (survey->families && has_own_malloc(survey));
    return survey->families | (has_own_malloc(survey) ? FAMILY_C : 0) |
           (has_operators ? FAMILY_OPERATORS : 0);
}

static const char *allocator_name_of(unsigned families)
{
    if (families & FAMILY_JEMALLOC)
        return "linked jemalloc";
    if (families & FAMILY_MIMALLOC)
        return "linked mimalloc";
    return families & FAMILY_TCMALLOC ? "linked tcmalloc" : "linked malloc";
}

void linked_hook(const struct survey *survey, const char *problem)
{
    struct hooking hooking = {survey, families_to_hook(survey), NULL, false};
    table_clear(&hooked, &table_with_keys);
    if (problem)
        hooking.refusal = arena_join((const char *[]){"the allocator in ", base_name(survey->module->path),
                                                      " cannot be hooked, because ", problem, NULL});
    else if (symbols_each(survey->module, consider, &hooking) == SYMBOLS_NONE)
        hooking.refusal = allocator_code_lacks_symbols(survey->module, SYMBOLS_NONE);
    else if (survey->families & (FAMILY_MIMALLOC | FAMILY_TCMALLOC))
        symbols_each(survey->module, consider_unknown, &hooking);
    if (!hooking.refusal && survey->families & FAMILY_MIMALLOC)
        destroyed_heaps_watch(survey->module);

    if (is_library_behind_shim(survey)) {
        library_refusal = hooking.refusal;
        refuse_if_library_is_used();
    } else if (hooking.refusal) {
        fault_set(FAULT_UNCOUNTED, hooking.refusal);
    } else if (survey->module->is_program) {
        allocator_set_hooked(has_own_malloc(survey) ? allocator_name_of(survey->families) : NULL,
                             hooking.hooked_operator);
    }
}
