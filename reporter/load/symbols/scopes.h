/* What DWARF says of an address: its function, the functions inlined there, and the line in each. */
#pragma once

#include "load/symbols/units.h"

/* `symbols` maps the name of each of the module's functions to its address. */
struct scopes *scopes_open(struct units *units, const struct map *symbols);

/* Sets the frame's locations, if the address is described. */
void scopes_locate(struct scopes *scopes, Dwarf_Addr address, struct frame *frame);

/* Whether a name is that of an OpenMP region outlined by clang, such as `.omp_outlined.`, which does not name
 * its function. */
bool is_openmp_region(const char *name);
