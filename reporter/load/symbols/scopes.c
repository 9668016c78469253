/* Walks from a function down through the scopes that hold an address. */
#include "load/symbols/scopes.h"

#include "base/text.h"
#include "load/symbols/calls.h"
#include "load/symbols/signatures.h"

#include <dwarf.h>

struct scopes {
    struct units *units;
    const struct map *symbols;
    struct map children;    /* lists of DIEs, by their parent */
    struct map calls;       /* by a function's DIE */
    struct map definitions; /* by the DIE that declares a function: a location at its start */
};

struct scopes *scopes_open(struct units *units, const struct map *symbols)
{
    return NEW(struct scopes, .units = units, .symbols = symbols);
}

bool is_openmp_region(const char *name)
{
    return name && text_starts(name, ".omp");
}

typedef VECTOR(Dwarf_Die) die_list;

/* The child of `parent` that is the DIE at `offset`, or holds it. */
static bool child_towards(struct scopes *scopes, Dwarf_Die *parent, Dwarf_Off offset, Dwarf_Die *child)
{
    void **slot = map_pair_slot(&scopes->children, (uintptr_t)parent->addr, 0);
    die_list *children = *slot;
    if (!children) {
        children = *slot = NEW(die_list, 0);
        for (int status = dwarf_child(parent, child); status == 0; status = dwarf_siblingof(child, child))
            PUSH(*children, *child);
    }
    size_t low = 0, high = children->count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(dwarf_dieoffset(&children->at[middle]) <= offset ? &low : &high) = middle;
    }
    if (children->count > 0)
        *child = children->at[low];
    return children->count > 0;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (unsigned hops = 0; hops < 8; hops++)
        if (!(dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
              dwarf_attr(&die, DW_AT_specification, &attribute)) ||
            !dwarf_formref_die(&attribute, &die))
            break;
    return die;
}

/* Builds `ns::Class::f` from the enclosing DIEs. A function with internal linkage has no DW_AT_linkage_name,
 * and its inlined copies must get the same name as its symbol. */
static const char *qualified_name(struct scopes *scopes, Dwarf_Die declaration)
{
    strings parts = {0};
    Dwarf_Die scope, child;
    const Dwarf_Off offset = dwarf_dieoffset(&declaration);
    bool more = dwarf_diecu(&declaration, &scope, NULL, NULL) != NULL;
    for (unsigned depth = 0;
         more && depth < DIE_NESTING_LIMIT && child_towards(scopes, &scope, offset, &child); depth++) {
        scope = child;
        const char *name = dwarf_diename(&scope);
        const int tag = dwarf_tag(&scope);
        if (die_is_named_scope(tag) && (name || tag != DW_TAG_namespace))
            PUSH(parts, name ? name : "{lambda}");
        more = dwarf_dieoffset(&scope) < offset;
    }
    return text_join(&parts, "::");
}

static const char *name_of(struct scopes *scopes, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *linkage = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return linkage ? text_copy(linkage) : qualified_name(scopes, declaration_of(*function));
}

/* Finds the function under `parent` that starts last before an OpenMP region in the region's file. */
static void find_region_owner(struct scopes *scopes, struct unit *unit, Dwarf_Die *parent,
                              const struct location *region, struct location *owner, unsigned depth)
{
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0 && depth < DIE_NESTING_LIMIT;
         status = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_namespace)
            find_region_owner(scopes, unit, &die, region, owner, depth + 1);
        if (dwarf_tag(&die) != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        const struct location start =
            units_place(scopes->units, unit, &die, DW_AT_decl_file, DW_AT_decl_line);
        if (text_same(start.file, region->file) && start.line <= region->line && start.line > owner->line &&
            !is_openmp_region(name_of(scopes, &die)))
            *owner = (struct location){name_of(scopes, &die), .line = start.line};
    }
}

static const struct location *definition_of(struct scopes *scopes, struct unit *unit, Dwarf_Die *function)
{
    void **slot = map_pair_slot(&scopes->definitions, (uintptr_t)declaration_of(*function).addr, 0);
    if (*slot)
        return *slot;
    struct location start = units_place(scopes->units, unit, function, DW_AT_decl_file, DW_AT_decl_line),
                    owner = {0};
    start.function = name_of(scopes, function);
    start.signature = signature_of(function);
    if (is_openmp_region(start.function))
        find_region_owner(scopes, unit, &unit->scope, &start, &owner, 0);
    if (owner.function)
        start = (struct location){owner.function, start.file, start.line, SIGNATURE_OTHER};
    return *slot = mem_copy(&start, sizeof start);
}

/* Uses the function's first line in two cases: for line 0, which the compiler gives to code merged from
 * several lines, and for a line in a library's macro that the user's function expands. */
static struct location within_function(struct scopes *scopes, struct unit *unit, Dwarf_Die *function,
                                       struct location at)
{
    const struct location *start = definition_of(scopes, unit, function);
    const bool is_in_macro = at.file && start->file && at.file != start->file && file_is_library(at.file) &&
                             !file_is_library(start->file);
    if (start->file && (at.line == 0 || is_in_macro))
        return *start;
    return (struct location){start->function, at.file, at.line, start->signature};
}

/* Adds the functions inlined in `parent` at the address, innermost first. `*at` is the place in the
 * innermost, and is left as the place in `parent`. */
static void add_inlined(struct scopes *scopes, struct unit *unit, Dwarf_Die *parent, Dwarf_Addr address,
                        location_list *found, struct location *at, unsigned depth)
{
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0 && depth < DIE_NESTING_LIMIT;
         status = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
            !unit_die_holds(unit, &die, address))
            continue;
        add_inlined(scopes, unit, &die, address, found, at, depth + 1);
        if (tag == DW_TAG_inlined_subroutine) {
            PUSH(*found, within_function(scopes, unit, &die, *at));
            *at = units_place(scopes->units, unit, &die, DW_AT_call_file, DW_AT_call_line);
        }
        return;
    }
}

/* Returns false, and adds nothing, if the address has no line. */
static bool add_locations(struct scopes *scopes, Dwarf_Addr address, location_list *found)
{
    struct unit *unit = units_find(scopes->units, address);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    int number;
    if (!line || dwarf_lineno(line, &number) != 0)
        return false;
    struct location at = {.file = units_path(scopes->units, unit, dwarf_linesrc(line, NULL, NULL)),
                          .line = number & INT32_MAX};
    struct span *function = units_find_function(scopes->units, address);
    /* Without the split unit, a line in a library's header cannot be traced to the user's function that
     * inlined it. */
    if (!function && unit->lacks_split_part && at.file && file_is_library(at.file))
        return false;
    if (function) {
        add_inlined(scopes, unit, &function->die, address, found, &at, 0);
        at = within_function(scopes, unit, &function->die, at);
    }
    PUSH(*found, at);
    return true;
}

static struct calls *calls_in(struct scopes *scopes, struct span *function)
{
    void **slot = map_pair_slot(&scopes->calls, (uintptr_t)function->die.addr, 0);
    if (!*slot)
        *slot = calls_read(&function->die);
    return *slot;
}

/* The address of a function's code, or 0 if it is in another module. If it is in another unit, the DIE is
 * only a declaration, and the symbol table has the address. */
static Dwarf_Addr start_of(const struct scopes *scopes, const struct unit *unit, Dwarf_Die *function)
{
    const Dwarf_Addr start = unit_start_of(unit, function);
    if (start)
        return start;
    Dwarf_Attribute attribute;
    const char *linkage = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    const char *name = linkage ? linkage : dwarf_diename(function);
    return name ? (uintptr_t)map_get(scopes->symbols, name) : 0;
}

/* Adds the function that is called at the address: at its tail call if it has just one, or else at its start.
 */
static void add_callee(struct scopes *scopes, Dwarf_Addr address, location_list *found)
{
    struct span *caller = units_find_function(scopes->units, address);
    Dwarf_Die *named = caller ? calls_callee(calls_in(scopes, caller), address) : NULL;
    const Dwarf_Addr start = named ? start_of(scopes, caller->unit, named) : 0;
    struct span *callee = units_find_function(scopes->units, start);
    if (!callee)
        return;
    const struct calls *calls = calls_in(scopes, callee);
    location_list inner = {0};
    if (add_locations(scopes, calls->jump_count == 1 ? calls->jump : start, &inner)) {
        struct location at = inner.at[inner.count - 1];
        if (calls->jump_count != 1)
            at.line = 0;
        PUSH(*found, within_function(scopes, callee->unit, &callee->die, at));
    }
    mem_free(inner.at);
}

void scopes_locate(struct scopes *scopes, Dwarf_Addr address, struct frame *frame)
{
    add_callee(scopes, address, &frame->locations);
    if (!add_locations(scopes, address, &frame->locations))
        frame->locations.count = 0;
}
