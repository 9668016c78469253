/* Writes the files of a temporary checkout in the way that the user has theirs. What a sparse checkout leaves
 * out of the user's tree is left out, and a Git LFS file that is only a pointer there stays a pointer. So
 * nothing is downloaded that the user chose not to have. */
#pragma once

#include "base/error.h"

/* Writes `tree` into the folder `path`, and into the index that git uses in `repository`, which must be a
 * temporary one. */
FALLIBLE checkout_files_write(const char *repository, const char *tree, const char *path,
                              const char *users_tree);
