/* What a `git diff` removes and adds. Given whole files as context, it also holds both versions of each. */
#pragma once

#include "base/map.h"
#include "base/side.h"

struct changed_line {
    const char *path; /* within the repository */
    int64_t number;
    const char *text; /* without the space around it */
    int64_t partner;  /* its number on the other side if only its indentation changed, or else 0 */
};

/* A run of removed and added lines. Where a side has none, its `first` is the line that follows. */
struct hunk {
    int64_t first[SIDES], count[SIDES];
};

/* One side's version of a file that the diff touches. */
struct changed_file {
    const char *path;
    enum side side;
    const struct changed_file *other; /* the other side's version, or NULL */
    const char *text; /* every line up to the last that the diff gives, or NULL if it skips some */
    VECTOR(struct changed_line) lines;
    VECTOR(struct hunk) hunks;
};

struct hunks {
    const char *root;        /* the folder that the paths start from, or NULL */
    const char *work_tree;   /* where the files that did not change can be read, if not under `root` */
    struct map files[SIDES]; /* of struct changed_file, by path */
    strings paths[SIDES];
};

/* The changed file that debug information names, or NULL. A file outside the root, built from another copy of
 * the tree, matches the longest path that it ends in. `hunks` and `file` may be NULL. */
const struct changed_file *hunks_file(const struct hunks *hunks, enum side side, const char *file);

/* The line if the diff removes or adds it, or else NULL. `file` may be NULL. */
const struct changed_line *changed_file_line(const struct changed_file *file, int64_t line);

/* The first hunk that ends after the line, or NULL. */
const struct hunk *changed_file_hunk_from(const struct changed_file *file, int64_t line);

/* The number that a line has on the other side, or 0 if it changed in more than its indentation. */
int64_t changed_file_map_line(const struct changed_file *file, int64_t line);

static inline const struct changed_line *hunks_find(const struct hunks *hunks, enum side side,
                                                    const char *file, int64_t line)
{
    return changed_file_line(hunks_file(hunks, side, file), line);
}
