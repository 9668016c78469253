/* The path to which each temporary tree is moved to be built and run. Its surroundings look like those of the
 * user's work tree, so that a dependency at ../util is found. */
#pragma once

#include "base/error.h"
#include "run/builds/neighbours.h"

struct run_path {
    const char *folder; /* which holds the tree and its surroundings; or NULL. The caller removes it */
    const char *tree;
    size_t levels; /* from the tree up to the folder */
};

/* Reserves a path beside the temporary folder, with room for the neighbours that are known by now. It is the
 * same from one run of allocdiff to the next, because a compiler cache has the path in its keys. */
FALLIBLE run_path_reserve(const struct neighbours *neighbours, struct run_path *run_path);

/* Makes `folder` anew, with all that the run path's folder is to hold besides a tree. The neighbours that the
 * project names are copied, so that a build changes neither the user's nor the other side's. The rest are
 * linked. */
FALLIBLE run_path_make_surroundings(const struct run_path *run_path, const struct neighbours *neighbours,
                                    const char *folder);
