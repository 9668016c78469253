#include "symbols/scopes.h"

#include "base/files.h"
#include "base/text.h"
#include "symbols/calls.h"

#include <dwarf.h>

enum { NESTING_LIMIT = 200 };

struct span {
    Dwarf_Addr start, end;
    Dwarf_Die die;
    struct unit *unit;
};

typedef VECTOR(struct span) spans;

struct unit {
    Dwarf_Die die;   /* which has the line table */
    Dwarf_Die scope; /* which has the functions: another, with split DWARF */
    const char *folder;
    spans functions;
    bool indexed;
};

struct scopes {
    spans units;
    const struct map *symbols;
    struct map calls; /* by a function's DIE */
    struct map names; /* by a function's DIE */
    struct map paths; /* by libdw's own string, and the unit */
};

static void add_spans(spans *to, Dwarf_Die *die, struct unit *unit)
{
    Dwarf_Addr base, start, end;
    /* Code that the linker discarded is left at address 0. */
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 0 && start < end)
            PUSH(*to, (struct span){start, end, *die, unit});
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct span *)a)->start, ((const struct span *)b)->start);
}

static struct span *span_at(const spans *sorted, Dwarf_Addr address)
{
    size_t low = 0, high = sorted->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (sorted->at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < sorted->at[low - 1].end ? &sorted->at[low - 1] : NULL;
}

struct scopes *scopes_open(Dwarf *dwarf, const struct map *symbols)
{
    struct scopes *scopes = NEW(struct scopes, .symbols = symbols);
    Dwarf_Die die, split;
    uint8_t type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, &split) == 0;) {
        Dwarf_Attribute attribute;
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        add_spans(&scopes->units, &die,
                  NEW(struct unit, .die = die, .scope = type == DW_UT_skeleton && split.cu ? split : die,
                      .folder = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute))));
    }
    SORT(scopes->units, by_start);
    return scopes;
}

static bool is_named_scope(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

static void index_functions(struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0 && depth < NESTING_LIMIT;
         status = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_spans(&unit->functions, &die, unit);
        if (is_named_scope(tag) || tag == DW_TAG_lexical_block || tag == DW_TAG_module)
            index_functions(unit, &die, depth + 1);
    }
}

/* The child of `parent` that is the DIE at `offset`, or holds it. */
static bool child_towards(Dwarf_Die *parent, Dwarf_Off offset, Dwarf_Die *child)
{
    if (dwarf_child(parent, child) != 0)
        return false;
    for (Dwarf_Die next; dwarf_siblingof(child, &next) == 0 && dwarf_dieoffset(&next) <= offset;)
        *child = next;
    return true;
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

/* A function with internal linkage has no mangled name, but its symbol has one where it is not inlined.
 * The two must agree. */
static const char *qualified_name(Dwarf_Die declaration)
{
    strings parts = {0};
    Dwarf_Die scope, child;
    const Dwarf_Off offset = dwarf_dieoffset(&declaration);
    bool more = dwarf_diecu(&declaration, &scope, NULL, NULL) != NULL;
    for (unsigned depth = 0; more && depth < NESTING_LIMIT && child_towards(&scope, offset, &child);
         depth++) {
        scope = child;
        const char *name = dwarf_diename(&scope);
        const int tag = dwarf_tag(&scope);
        if (is_named_scope(tag) && (name || tag != DW_TAG_namespace))
            PUSH(parts, name ? name : "{lambda}");
        more = dwarf_dieoffset(&scope) < offset;
    }
    return text_join(&parts, "::");
}

static const char *function_name(struct scopes *scopes, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *linkage = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    const Dwarf_Die declaration = declaration_of(*die);
    void **slot = map_pair_slot(&scopes->names, (uintptr_t)declaration.addr, 0);
    if (!*slot)
        *slot = (void *)(linkage ? text_copy(linkage) : qualified_name(declaration));
    return *slot;
}

static const char *path_of(struct scopes *scopes, const struct unit *unit, const char *file)
{
    if (!file)
        return NULL;
    void **slot = map_pair_slot(&scopes->paths, (uintptr_t)file, (uintptr_t)unit);
    if (!*slot)
        *slot = text_copy(text_utf8(path_resolve(unit->folder, file)));
    return *slot;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number & INT32_MAX;
}

static struct location call_site(struct scopes *scopes, struct unit *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    const char *file = dwarf_getsrcfiles(&unit->scope, &files, NULL) == 0
                           ? dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL)
                           : NULL;
    return (struct location){.file = path_of(scopes, unit, file),
                             .line = (int64_t)number_of(inlined, DW_AT_call_line)};
}

/* Line 0 is code that the compiler made of several lines: the function's own is then the nearest truth. */
static struct location within_function(struct scopes *scopes, Dwarf_Die *function, struct location at)
{
    int line;
    if (at.line == 0 && dwarf_decl_line(function, &line) == 0)
        at.line = line & INT32_MAX;
    at.function = function_name(scopes, function);
    return at;
}

/* Adds the functions inlined in `parent` at the address, innermost first. `*at` is the place in the
 * innermost, and is left as the place in `parent`. */
static void add_inlined(struct scopes *scopes, struct unit *unit, Dwarf_Die *parent, Dwarf_Addr address,
                        location_list *found, struct location *at, unsigned depth)
{
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0 && depth < NESTING_LIMIT;
         status = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
            dwarf_haspc(&die, address) <= 0)
            continue;
        add_inlined(scopes, unit, &die, address, found, at, depth + 1);
        if (tag == DW_TAG_inlined_subroutine) {
            PUSH(*found, within_function(scopes, &die, *at));
            *at = call_site(scopes, unit, &die);
        }
        return;
    }
}

static struct unit *unit_at(const struct scopes *scopes, Dwarf_Addr address)
{
    const struct span *place = span_at(&scopes->units, address);
    struct unit *unit = place ? place->unit : NULL;
    if (unit && !unit->indexed) {
        index_functions(unit, &unit->scope, 0);
        SORT(unit->functions, by_start);
        unit->indexed = true;
    }
    return unit;
}

static struct span *function_at(const struct scopes *scopes, Dwarf_Addr address)
{
    const struct unit *unit = unit_at(scopes, address);
    return unit ? span_at(&unit->functions, address) : NULL;
}

/* Returns false, and adds nothing, if the address has no line. */
static bool add_locations(struct scopes *scopes, Dwarf_Addr address, location_list *found)
{
    struct unit *unit = unit_at(scopes, address);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    int number;
    if (!line || dwarf_lineno(line, &number) != 0)
        return false;
    struct location at = {.file = path_of(scopes, unit, dwarf_linesrc(line, NULL, NULL)),
                          .line = number & INT32_MAX};
    struct span *function = function_at(scopes, address);
    if (function) {
        add_inlined(scopes, unit, &function->die, address, found, &at, 0);
        at = within_function(scopes, &function->die, at);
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

/* Where a function's code starts, or 0 if it is in another module. Another unit has only its declaration. */
static Dwarf_Addr start_of(const struct scopes *scopes, Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;
    if (dwarf_ranges(function, 0, &base, &start, &end) > 0)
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
    struct span *caller = function_at(scopes, address);
    Dwarf_Die *named = caller ? calls_callee(calls_in(scopes, caller), address) : NULL;
    const Dwarf_Addr start = named ? start_of(scopes, named) : 0;
    struct span *callee = function_at(scopes, start);
    if (!callee)
        return;
    const struct calls *calls = calls_in(scopes, callee);
    location_list inner = {0};
    if (add_locations(scopes, calls->jump_count == 1 ? calls->jump : start, &inner)) {
        struct location at = inner.at[inner.count - 1];
        if (calls->jump_count != 1)
            at.line = 0;
        PUSH(*found, within_function(scopes, &callee->die, at));
    }
    mem_free(inner.at);
}

void scopes_locate(struct scopes *scopes, Dwarf_Addr address, struct frame *frame)
{
    add_callee(scopes, address, &frame->locations);
    if (!add_locations(scopes, address, &frame->locations))
        frame->locations.count = 0;
}
