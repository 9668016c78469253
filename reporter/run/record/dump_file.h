/* Clears the way for a new dump, and marks a dump as finished. */
#pragma once

#include "base/error.h"

/* Succeeds if nothing is at the path, or an empty file, or a dump that no run is still writing. */
FALLIBLE dump_file_check_removable(const char *path);

/* Removes the old dump, if there is one, and makes sure that a new one can be written. */
FALLIBLE dump_file_clear(const char *path);

/* Appends the `end` record, and notes in the header that there is one, so that a reader can tell a copy that
 * was cut short. `stop_signal` is the signal that asked allocdiff to stop during the run, or 0. */
FALLIBLE dump_file_finish(const char *path, int stop_signal);
