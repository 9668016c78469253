/* The lines that a `git diff -U0` removes and adds. */
#pragma once

#include "base/map.h"
#include "base/side.h"

struct changed_line {
    const char *path; /* within the repository */
    int64_t number;
    const char *text;
};

struct hunks {
    const char *root;        /* the folder that the paths start from, or NULL */
    struct map files[SIDES]; /* a path's lines, in order */
};

/* Adds a diff made with the prefixes a/ and b/, putting `folder` before its paths. Takes any text. */
void hunks_add(struct hunks *hunks, const char *diff, const char *folder);

/* The changed line at a place that debug information names, or NULL. A file outside the root, built from
 * another copy of the tree, matches the longest path that it ends in. `hunks` and `file` may be NULL. */
const struct changed_line *hunks_find(const struct hunks *hunks, enum side side, const char *file,
                                      int64_t line);
