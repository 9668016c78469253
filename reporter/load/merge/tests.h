/* Makes a window for each test and for each of the project's executables, and says of each that cannot be
 * judged why not. */
#pragma once

#include "model/run.h"

/* Adds the windows, without figures, to the run. Call it before any image is summed. `by_part` gets the
 * window of each part, by the address of its image and its id. An older dump has no ids, so `by_name` gets
 * its windows. */
void tests_add_windows(struct run *run, struct map *by_part, struct map *by_name);

/* Once the images are summed: settles each window's ops, and drops those of the tests that were left out. */
void tests_finish_windows(struct run *run);

/* An error, with the likely cause, unless the run has a test. Without globs, a plain executable is one. */
FALLIBLE tests_check_found(const struct run *run, bool has_globs);
