/* Finds what a project uses beside and above its repository, such as a dependency at ../util. */
#pragma once

#include "base/map.h"

struct neighbours {
    const char *top;     /* of the user's work tree */
    const char *scratch; /* allocdiff's temporary folder, which is in no neighbour */

    /* The searches fill in the rest. It lasts until exit. */
    size_t levels;           /* how many folders above `top` the project reaches */
    size_t workspace_levels; /* how far above `top` a Cargo workspace is that a crate inherits from, or 0 */
    strings paths;           /* files and folders that lie beside `top`, or beside a folder above it */
    struct map is_taken;     /* by path: those, and the ones that are left out */
};

/* Searches a command, or the value of a variable, that is used in the user's `folder`. */
void neighbours_find_in_text(struct neighbours *neighbours, const char *text, const char *folder);

/* Searches the files of a checkout of `top` that has not been built yet. */
void neighbours_find_in_tree(struct neighbours *neighbours, const char *checkout);

/* Returns the folder that is so many levels above an absolute path, or the root. */
const char *folder_above(const char *path, size_t levels);
