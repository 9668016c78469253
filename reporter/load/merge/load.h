/* Reads the dumps of one run, and merges them. */
#pragma once

#include "load/merge/processes.h"
#include "model/run.h"

/* Reads and merges a dump, or every *.dump in and under a folder. `find_obstacle` is asked about each program
 * that ran without the shim, and may be NULL. */
FALLIBLE run_load(const char *path, obstacle_finder *find_obstacle, struct run **run);

/* The same, but the run's stack table starts with all of `other`'s, so it can also hold that run's windows.
 */
FALLIBLE run_load_beside(const struct run *other, const char *path, obstacle_finder *find_obstacle,
                         struct run **run);
