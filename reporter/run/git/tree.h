/* A temporary checkout of a commit, or of the user's files as they are now, with its submodules. */
#pragma once

#include "base/error.h"
#include "model/hunks.h"

/* A repository or a submodule in a tree. */
struct checkout {
    const char *repository; /* the user's */
    const char *within;     /* its folder in the tree: "" or "sub/" */
    const char *commit;
    const char *files;         /* the git tree object that is checked out */
    const char *tracked_files; /* the same without the files that git does not know yet */
    bool is_dirty;             /* the user's files differ from the commit */
};

struct tree {
    const char *path, *commit;
    VECTOR(struct checkout) checkouts; /* each before its submodules */
};

/* Checks out `commit` at `path`. With `with_changes`, the commit is HEAD, and the tree also gets the user's
 * changes and every new file that is not ignored. The caller removes the folder. */
FALLIBLE tree_check_out(const char *repository, const char *commit, bool with_changes, const char *path,
                        struct tree *tree);

/* These write a tree that is a copy of another's struct, with a new path and other `files`. The first writes
 * it from nothing. The second copies the original's folder, with all that was built there, and replaces the
 * files that differ. */
FALLIBLE tree_write(const struct tree *tree);
FALLIBLE tree_write_from(const struct tree *tree, const struct tree *original);

/* Returns the checkout in that folder, or NULL. */
const struct checkout *tree_checkout_at(const struct tree *tree, const char *within);

bool tree_is_dirty(const struct tree *tree);

/* Whether the two hold the same files, or the same tracked ones. */
bool trees_are_equal(const struct tree *base, const struct tree *head, bool tracked_only);

/* Adds the changes from base to head, in the submodules too. */
FALLIBLE trees_diff(const struct tree *base, const struct tree *head, struct hunks *hunks);

/* GitHub tests a pull request merged into its target, but shows annotations on the pull request's own files.
 * If the tree is such a merge, this gives the changes from it to those files, and otherwise NULL. */
FALLIBLE tree_pull_request_diff(const struct tree *tree, const struct hunks **diff);
