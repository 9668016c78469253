/* Temporary worktrees of a commit and of the user's files as they are now, with clones for submodules. */
#pragma once

#include "base/error.h"
#include "model/hunks.h"

/* A repository or a submodule, checked out on one side. */
struct checkout {
    const char *repository, *path;
    const char *within;       /* its folder in the whole tree: "" or "sub/" */
    const char *tree;         /* the git tree that was checked out */
    const char *tracked_tree; /* the same without the files that git does not know yet */
    bool is_dirty;            /* whether the tree differs from its commit's */
};

struct trees {
    VECTOR(struct checkout) sides[SIDES];
    const char *reserved; /* the folder that holds the run path, or NULL */
};

/* Picks the path to which each side is moved to be built and run, beside the temporary folder `scratch`.
 * It is the same from one run of allocdiff to the next, because a compiler cache has the path in its keys. */
FALLIBLE trees_reserve_run_path(struct trees *trees, const char *scratch, const char **run_path);

/* Checks out one side at `path`. Base is `commit`. Head is HEAD with every change, and every new file that is
 * not ignored. Whatever this returns, call trees_remove. */
FALLIBLE trees_add(struct trees *trees, enum side side, const char *repository, const char *commit,
                   const char *path);

/* Whether the two sides hold the same files, or the same tracked ones. */
bool trees_are_equal(const struct trees *trees, bool tracked_only);

/* Adds the changes from base to head, in the submodules too. */
FALLIBLE trees_diff(const struct trees *trees, struct hunks *hunks);

/* GitHub tests a pull request merged into its target, but shows annotations on the pull request's own files.
 * If head is such a merge, this gives the changes from it to those files, and otherwise NULL. */
FALLIBLE trees_pull_request_diff(const struct trees *trees, const struct hunks **diff);

/* Removes the folders, and git's record of them. */
void trees_remove(const struct trees *trees);
