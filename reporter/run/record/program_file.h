/* Looks into a program's file for the reason why the shim did not start in it. */
#pragma once

#include "base/memory.h"

/* Returns what keeps the shim from starting, and the way out, worded to follow "it", as in "is statically
 * linked, ...". Returns NULL if nothing is found, or the file cannot be read. A script is judged by its
 * interpreter. `shim` is the path of libcountalloc.so, or NULL. `environment` is the program's, or NULL for
 * allocdiff's own. */
const char *program_file_obstacle(const char *path, const char *shim, char *const *environment);

/* The file that a command's first word stands for, when it is run in `folder`, which may be NULL. */
const char *program_file_find(const char *word, const char *folder);
