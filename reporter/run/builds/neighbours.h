/* Finds what a project uses beside and above its repository, such as a dependency at ../util. */
#pragma once

#include "base/map.h"

struct neighbours {
    const char *top;     /* of the user's work tree */
    const char *scratch; /* allocdiff's temporary folder, which is in no neighbour */

    /* The searches fill in the rest. It lasts until exit. */
    size_t levels;           /* how many folders above `top` the project reaches */
    size_t workspace_levels; /* how far above `top` a Cargo workspace is that a crate inherits from, or 0 */
    struct map is_named;     /* by path: what the project names beside `top`, or beside a folder above it */
    strings copied;          /* those of them that each tree gets a copy of */
    strings stale_builds;    /* folders in those that were built from the user's work tree */
};

/* Searches a command, or the value of a variable, that is used in the user's `folder`. */
void neighbours_find_in_text(struct neighbours *neighbours, const char *text, const char *folder);

/* Searches the files of a checkout of `top` that has not been built yet. */
void neighbours_find_in_tree(struct neighbours *neighbours, const char *checkout);

/* Whether a neighbour that is not copied is to be reached through a symbolic link. */
bool neighbours_may_link(const struct neighbours *neighbours, const char *path);

/* Returns the folder that is so many levels above an absolute path, or the root. */
const char *folder_above(const char *path, size_t levels);
