/* The path to which each temporary tree is moved to be built and run. Its surroundings look like those of the
 * user's work tree, so that a dependency at ../util is found. */
#pragma once

#include "base/error.h"

struct run_path {
    const char *folder; /* which holds the tree and its surroundings; or NULL. The caller removes it */
    const char *tree;
};

/* Reserves a path beside the temporary folder `scratch`. It is the same from one run of allocdiff to the
 * next, because a compiler cache has the path in its keys. `top` is the user's work tree, and `commands` is
 * the text of what will run in the folder `start` of that tree. */
FALLIBLE run_path_reserve(const char *scratch, const char *top, const char *start, const char *commands,
                          struct run_path *run_path);
