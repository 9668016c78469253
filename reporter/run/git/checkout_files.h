/* Writes the files of a temporary checkout in the way that the user has theirs. What a sparse checkout leaves
 * out of the user's tree is left out, and a Git LFS file that is only a pointer there stays a pointer. So
 * nothing is downloaded that the user chose not to have. */
#pragma once

#include "base/error.h"

/* Writes `tree` into the clone at `path`, and into its index. The user's `repository` does the writing, since
 * it has the filters and their keys, and can fetch what it lacks. If the clone has `old_tree` already, only
 * the files that differ are written; otherwise that is NULL. */
FALLIBLE checkout_files_write(const char *repository, const char *old_tree, const char *tree,
                              const char *path);
