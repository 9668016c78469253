/* A .dwp file, which packs the split DWARF of all a module's units. libdw reads one only from version 0.191,
 * and only beside the module. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* NULL if the file is no package. `skeletons` is the module's own DWARF, which has the addresses. */
struct package *package_open(const char *path, Dwarf *skeletons);

/* Finds the split unit of a skeleton. It stays valid until the package is closed. `package` may be NULL. */
bool package_find_unit(struct package *package, Dwarf_Die *skeleton, Dwarf_Die *unit);

/* `package` may be NULL. */
void package_close(struct package *package);
