/* Walks all of a module's DWARF, and counts the inlined copies of each function that matches a request. */
#include "load/functions/inlined.h"

#include "base/text.h"
#include "load/functions/module_files.h"
#include "load/symbols/demangle.h"
#include "name_glob.h"

#include <dwarf.h>
#include <string.h>

enum { DEPTH_LIMIT = 256 };

/* A function that has been inlined somewhere. */
struct origin {
    const char *name, *caller;
    bool lacks_scope; /* the debug information gives only the last part of its name */
    bool is_wanted;
    int64_t copies;
};

typedef VECTOR(struct origin *) origin_list;

struct wanted {
    struct name_glob pattern;
    const char *last_part;
    bool is_for_tests;
};

struct search {
    VECTOR(struct wanted) wanted; /* one for each request */
    struct map by_entry;          /* in the module that is being searched */
    struct map by_name;
    origin_list origins;
};

/* The results by build ID and globs, so that repeats of a run do not search the same file again. */
static struct map origins_by_build;

static const char *linkage_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name ? name
                : dwarf_formstring(dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
}

static const char *name_of(Dwarf_Die *function)
{
    const char *name = linkage_name(function);
    name = name ? name : dwarf_diename(function);
    return name ? demangle(name) : "";
}

static bool is_match(const struct wanted *wanted, const struct origin *origin)
{
    return name_glob_matches_function(&wanted->pattern, origin->name) ||
           (origin->lacks_scope && text_same(wanted->last_part, origin->name));
}

static struct origin *origin_named(struct search *search, Dwarf_Die *function)
{
    const char *name = name_of(function);
    struct origin *origin = map_get(&search->by_name, name);
    if (origin)
        return origin;
    origin = NEW(struct origin, .name = text_copy(name), .lacks_scope = !linkage_name(function));
    EACH(wanted, search->wanted)
        origin->is_wanted |= is_match(wanted, origin);
    if (origin->is_wanted)
        PUSH(search->origins, origin);
    return *map_slot(&search->by_name, origin->name) = origin;
}

static struct origin *origin_of(struct search *search, Dwarf_Die *copy)
{
    Dwarf_Attribute attribute;
    Dwarf_Die function;
    if (!dwarf_formref_die(dwarf_attr(copy, DW_AT_abstract_origin, &attribute), &function))
        return NULL;
    void **slot = map_pair_slot(&search->by_entry, (uintptr_t)function.addr, 0);
    if (!*slot)
        *slot = origin_named(search, &function);
    return *slot;
}

/* The linker keeps the DWARF of code that it discarded, and sets its address to 0 or 1. */
static bool has_code(Dwarf_Die *entry)
{
    Dwarf_Addr base, start, end;
    return dwarf_ranges(entry, 0, &base, &start, &end) > 0 && start > 1;
}

/* A test function that another one calls is part of that test, so its copy there is measured. */
static bool is_part_of_test(const struct search *search, const struct origin *origin, const char *caller)
{
    bool is_in_test = false;
    EACH(wanted, search->wanted) {
        if (!wanted->is_for_tests && is_match(wanted, origin))
            return false;
        is_in_test |= wanted->is_for_tests && name_glob_matches_function(&wanted->pattern, caller);
    }
    return is_in_test;
}

/* A copy inside the function itself, or inside one of its clones, runs within its window. */
static void count_copy(struct search *search, Dwarf_Die *copy, Dwarf_Die *caller)
{
    struct origin *origin = origin_of(search, copy);
    if (!origin || !origin->is_wanted || !has_code(caller) || !has_code(copy))
        return;
    const char *caller_name = name_of(caller);
    if (strcmp(caller_name, origin->name) != 0 && !is_part_of_test(search, origin, caller_name) &&
        origin->copies++ == 0)
        origin->caller = text_copy(caller_name);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void walk_children(struct search *search, Dwarf_Die *parent, Dwarf_Die *function, size_t depth)
{
    Dwarf_Die child;
    if (depth == DEPTH_LIMIT || dwarf_child(parent, &child) != 0)
        return;
    do {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && function)
            count_copy(search, &child, function);
        if (tag == DW_TAG_subprogram)
            walk_children(search, &child, &child, depth + 1);
        else if (function || tag == DW_TAG_namespace || tag == DW_TAG_structure_type)
            walk_children(search, &child, function, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static origin_list *search_units(struct search *search, Dwarf *dwarf)
{
    Dwarf_Die unit, split;
    uint8_t type;
    for (Dwarf_CU *at = NULL; dwarf && dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split) == 0;)
        walk_children(search, type == DW_UT_skeleton && split.addr ? &split : &unit, NULL, 0);
    map_free(&search->by_entry);
    map_free(&search->by_name);
    origin_list *origins = mem_copy(&search->origins, sizeof *origins);
    *search = (struct search){.wanted = search->wanted};
    return origins;
}

struct job {
    const hook_request_list *requests;
    const char *globs; /* all of them, as one text */
    struct search search;
};

static void search_file(const struct module *module, Dwfl_Module *file, void *arg)
{
    struct job *job = arg;
    const char *key = module->build_id ? text_format("%s%s", module->build_id, job->globs) : NULL;
    origin_list *origins = key ? map_get(&origins_by_build, key) : NULL;
    Dwarf_Addr bias;
    if (!origins)
        origins = search_units(&job->search, dwfl_module_getdwarf(file, &bias));
    if (key)
        *map_slot(&origins_by_build, key) = origins;
    for (size_t i = 0; i < job->requests->count; i++)
        EACH(origin, *origins)
            if ((*origin)->copies > 0 && is_match(&job->search.wanted.at[i], *origin))
                PUSH(job->requests->at[i]->inlined,
                     (struct inlined_function){(*origin)->name, (*origin)->caller, (*origin)->copies});
}

void inlined_find(const struct run *run, bool just_ran, const hook_request_list *requests)
{
    struct job job = {.requests = requests, .globs = ""};
    EACH(request, *requests) {
        const char *glob = (*request)->glob;
        PUSH(job.search.wanted, (struct wanted){{glob, demangle(glob)},
                                                name_without_scope(glob),
                                                hook_request_is_for_tests(*request)});
        job.globs = text_format("%s\n%s", job.globs, glob);
    }
    if (requests->count > 0)
        module_files_each(run, just_ran, search_file, &job);
}
