/* Stores the user's files, as they are now, as git trees. Their index stays as it is. */
#pragma once

#include "base/error.h"

struct snapshot {
    const char *tree;         /* every file that is tracked, or that is new and not ignored */
    const char *tracked_tree; /* the same without the new files */
};

/* `index` is a free path for a temporary index. A file that a sparse checkout leaves out is unchanged. */
FALLIBLE snapshot_take(const char *repository, const char *index, struct snapshot *snapshot);
