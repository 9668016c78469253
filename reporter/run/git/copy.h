/* Copies a file or a folder into the temporary folder. */
#pragma once

#include "base/error.h"

/* `copy` must not exist. It gets the original's modes and times, and lacks what the user may not read. If
 * `original` is a symbolic link, its target is copied. */
FALLIBLE copy_path(const char *original, const char *copy);
