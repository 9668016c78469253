/* Asks git about a repository. Nothing here changes its work tree, index or refs. */
#pragma once

#include "model/hunks.h"
#include "model/rules.h"
#include "run/git/run.h"

/* Finds the top of the work tree that holds `folder`. */
FALLIBLE git_top(const char *folder, const char **top);

/* Finds the commit that a ref names, and the merge base of that and HEAD. In a shallow clone, the error gives
 * the command that fetches what is missing. */
FALLIBLE git_commit(const char *repository, const char *ref, const char **commit);
FALLIBLE git_merge_base(const char *repository, const char *ref, const char **commit);

/* If HEAD is the merge commit that GitHub made to test a pull request, returns the pull request's own last
 * commit. Otherwise returns NULL. */
const char *git_pull_request_head(const char *repository);

/* Adds the changes from `base` to `head`, or to the work tree if that is NULL, with `folder` before each
 * path. Each changed text file is there whole, as context. */
FALLIBLE git_add_hunks(const char *repository, const char *base, const char *head, const char *folder,
                       struct hunks *hunks);

/* Adds the Allocdiff-Accept lines in the messages of the commits in `base`..`head`, oldest first. */
FALLIBLE git_add_accepts(const char *repository, const char *base, const char *head, struct rules *rules);

/* Returns the first line of a commit's message, or "" if git cannot read it. */
const char *git_subject(const char *repository, const char *commit);
