/* Indexes units by address as the module is opened, and the functions of each when an address falls in it. */
#include "load/symbols/units.h"

#include "base/files.h"
#include "base/text.h"
#include "load/symbols/package.h"

#include <dwarf.h>
#include <string.h>

enum { TYPE_LIMIT = 20000, TYPE_NAME_LIMIT = 200 };

static ptrdiff_t next_range(const struct unit *unit, Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base,
                            Dwarf_Addr range[static 2])
{
    next = dwarf_ranges(die, next, base, &range[0], &range[1]);
    if (next > 0 && unit->base && *base == 0 && dwarf_hasattr(die, DW_AT_ranges)) {
        range[0] += unit->base;
        range[1] += unit->base;
    }
    return next;
}

Dwarf_Addr unit_start_of(const struct unit *unit, Dwarf_Die *die)
{
    Dwarf_Addr base = 0, range[2];
    return next_range(unit, die, 0, &base, range) > 0 ? range[0] : 0;
}

bool unit_die_holds(const struct unit *unit, Dwarf_Die *die, Dwarf_Addr address)
{
    Dwarf_Addr base = 0, range[2];
    for (ptrdiff_t next = 0; (next = next_range(unit, die, next, &base, range)) > 0;)
        if (range[0] <= address && address < range[1])
            return true;
    return false;
}

static void add_spans(spans *to, Dwarf_Die *die, struct unit *unit)
{
    Dwarf_Addr base = 0, range[2];
    /* Code that the linker discarded is left at address 0. */
    for (ptrdiff_t next = 0; (next = next_range(unit, die, next, &base, range)) > 0;)
        if (range[0] > 0 && range[0] < range[1])
            PUSH(*to, (struct span){range[0], range[1], *die, unit});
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

struct units *units_open(Dwarf *dwarf, struct module *module, struct package *package)
{
    struct units *units = NEW(struct units, .module = module, .package = package);
    Dwarf_Die die, split;
    uint8_t type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, &split) == 0;) {
        Dwarf_Attribute attribute;
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        /* libdw reports a DWARF 4 skeleton unit that has children as an ordinary compilation unit. */
        const bool is_skeleton = type == DW_UT_skeleton || dwarf_hasattr(&die, DW_AT_GNU_dwo_id);
        const bool has_split_part = type == DW_UT_skeleton && split.cu;
        struct unit *unit = NEW(struct unit, .die = die, .scope = has_split_part ? split : die,
                                .folder = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute)),
                                .lacks_split_part = is_skeleton && !has_split_part);
        add_spans(&units->spans, &die, unit);
        /* A unit of Rust is named after its crate and a hash, and not after one file. */
        const char *file = units_path(units, unit, dwarf_diename(&unit->scope));
        if (file && dwarf_srclang(&unit->scope) != DW_LANG_Rust && !file_is_library(file))
            PUSH(module->units, file);
    }
    SORT(units->spans, by_start);
    return units;
}

const char *units_path(struct units *units, const struct unit *unit, const char *file)
{
    if (!file)
        return NULL;
    void **slot = map_pair_slot(&units->paths, (uintptr_t)file, (uintptr_t)unit);
    if (!*slot)
        *slot = text_copy(text_utf8(path_resolve(unit->folder, file)));
    return *slot;
}

struct location units_place(struct units *units, struct unit *unit, Dwarf_Die *die, unsigned file_name,
                            unsigned line_name)
{
    Dwarf_Attribute file, line;
    Dwarf_Word index, number = 0;
    dwarf_formudata(dwarf_attr_integrate(die, line_name, &line), &number);
    struct location place = {.line = (int64_t)(number & INT32_MAX)};
    if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &file), &index) != 0)
        return place;
    /* After link-time optimisation the attribute may be in another unit, which numbers its own files. */
    Dwarf_Die owner = unit->die;
    if (file.cu != unit->scope.cu)
        dwarf_cu_die(file.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL);
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&owner, &files, NULL) == 0)
        place.file = units_path(units, unit, dwarf_filesrc(files, index, NULL, NULL));
    return place;
}

/* An unnamed struct takes its typedef's name. Rust's types have no DW_AT_decl_file, so its generic types,
 * which are mostly the library's, are recognised by name and left out. */
static void add_type(struct units *units, struct unit *unit, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type = *die;
    if (dwarf_tag(die) == DW_TAG_typedef &&
        (!dwarf_formref_die(dwarf_attr(die, DW_AT_type, &attribute), &type) || dwarf_diename(&type)))
        return;
    const char *name = dwarf_diename(die);
    const int tag = dwarf_tag(&type), size = dwarf_bytesize(&type);
    if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type && tag != DW_TAG_union_type) || size <= 0 ||
        !name || strlen(name) > TYPE_NAME_LIMIT || units->module->types.count == TYPE_LIMIT)
        return;
    const struct location place = units_place(units, unit, &type, DW_AT_decl_file, DW_AT_decl_line);
    if (place.file ? file_is_library(place.file) : strpbrk(name, "<(&[{") != NULL)
        return;
    char *key = text_format("%s %s", name, place.file ? place.file : "");
    void **slot = map_slot(&units->type_names, key);
    if (*slot) {
        mem_free(key);
        return;
    }
    *slot = key;
    PUSH(units->module->types, (struct sized_type){text_copy(name), size, place.file, place.line});
}

bool die_is_named_scope(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

static void index_children(struct units *units, struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0 && depth < DIE_NESTING_LIMIT;
         status = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_spans(&unit->functions, &die, unit);
        else if (tag == DW_TAG_typedef || die_is_named_scope(tag))
            add_type(units, unit, &die);
        if (die_is_named_scope(tag) || tag == DW_TAG_lexical_block || tag == DW_TAG_module)
            index_children(units, unit, &die, depth + 1);
    }
}

static void find_split_part(struct units *units, struct unit *unit)
{
    Dwarf_Attribute attribute;
    if (package_find_unit(units->package, &unit->die, &unit->scope)) {
        unit->lacks_split_part = false;
        dwarf_lowpc(&unit->die, &unit->base);
        return;
    }
    const char *name = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_dwo_name, &attribute));
    name = name ? name : dwarf_formstring(dwarf_attr(&unit->die, DW_AT_GNU_dwo_name, &attribute));
    /* Rust's skeleton units describe inlined functions themselves, so nothing is lost without the split
     * part. */
    if (!dwarf_haschildren(&unit->die))
        units->module->missing = text_format(
            "its split debug information (%s) is missing, so inlined functions and some lines are "
            "not known; keep the .dwo files, or put %s.dwp beside it or in --debug-dir",
            name ? basename(name) : "a .dwo file", module_name(units->module));
}

struct unit *units_find(struct units *units, Dwarf_Addr address)
{
    const struct span *place = span_at(&units->spans, address);
    struct unit *unit = place ? place->unit : NULL;
    if (unit && !unit->is_indexed) {
        if (unit->lacks_split_part)
            find_split_part(units, unit);
        index_children(units, unit, &unit->scope, 0);
        SORT(unit->functions, by_start);
        unit->is_indexed = true;
    }
    return unit;
}

struct span *units_find_function(struct units *units, Dwarf_Addr address)
{
    const struct unit *unit = units_find(units, address);
    return unit ? span_at(&unit->functions, address) : NULL;
}
