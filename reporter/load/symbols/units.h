/* A module's compilation units, and the functions and types in each. libdw's own lookups need .debug_aranges,
 * which clang does not write, and search a whole unit for each address; so they are indexed here, once. */
#pragma once

#include "model/stack_table.h"

#include <elfutils/libdw.h>

/* How deeply the walks over DWARF follow DIEs that lie in one another. */
enum { DIE_NESTING_LIMIT = 200 };

/* Some consecutive addresses of a unit or a function. */
struct span {
    Dwarf_Addr start, end;
    Dwarf_Die die;
    struct unit *unit;
};

typedef VECTOR(struct span) spans;

struct unit {
    Dwarf_Die die;   /* the DIE that has the line table */
    Dwarf_Die scope; /* the DIE that has the functions; with split DWARF it is the split unit */
    Dwarf_Addr base; /* the base address of a .dwp unit's range lists, which libdw does not know */
    const char *folder;
    spans functions;
    bool is_indexed, lacks_split_part;
};

struct units {
    struct module *module;
    struct package *package; /* or NULL */
    spans spans;
    struct map paths;      /* by libdw's own string, and the unit */
    struct map type_names; /* of the module's types */
};

struct units *units_open(Dwarf *dwarf, struct module *module, struct package *package);

/* The unit or function that holds an address, or NULL. A unit's types are added to the module when it is
 * first found, and so is a note if its split part is missing. */
struct unit *units_find(struct units *units, Dwarf_Addr address);
struct span *units_find_function(struct units *units, Dwarf_Addr address);

/* The first address of a DIE, or 0; and whether it holds an address. */
Dwarf_Addr unit_start_of(const struct unit *unit, Dwarf_Die *die);
bool unit_die_holds(const struct unit *unit, Dwarf_Die *die, Dwarf_Addr address);

/* The whole path of a file that libdw names, or NULL for NULL. */
const char *units_path(struct units *units, const struct unit *unit, const char *file);

/* The file and line that two attributes of a DIE give, such as DW_AT_decl_file and DW_AT_decl_line. */
struct location units_place(struct units *units, struct unit *unit, Dwarf_Die *die, unsigned file_name,
                            unsigned line_name);

bool die_is_named_scope(int tag);
