/* Gives a temporary checkout a repository of its own, so that nothing a build does to .git reaches the
 * user's.
 */
#pragma once

#include "base/error.h"

/* Makes `path`/.git, with HEAD detached at `commit`. It has the refs and settings of `repository`, and
 * borrows its objects. No file is checked out. */
FALLIBLE clone_make(const char *repository, const char *commit, const char *path);
