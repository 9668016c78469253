/* Reads the dumps of one run, and merges them. */
#pragma once

#include "load/merge/run.h"

/* Reads and merges a dump, or every *.dump in and under a folder. */
FALLIBLE run_load(const char *path, struct run **run);
