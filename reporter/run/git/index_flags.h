/* The two flags of an index entry that keep git from looking at a file: assume-unchanged and skip-worktree.
 */
#pragma once

#include "base/error.h"

/* The setting with which git ignores the patterns of a sparse checkout, and goes by the flags alone. */
#define NOT_SPARSE "core.sparseCheckout=false"

/* Clears both flags in the index that git uses in `repository`, which must be a temporary one. skip-worktree
 * stays on the files that the user's tree lacks, because that is how a sparse checkout leaves them out. The
 * paths that lost it are added to `unskipped`. */
FALLIBLE index_flags_clear(const char *repository, strings *unskipped);
