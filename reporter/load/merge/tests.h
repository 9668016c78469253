/* Makes a window for each test, and says of each that cannot be judged why not. */
#pragma once

#include "model/run.h"

/* Adds the windows, without figures, to the run and to `by_name`. Call it before any image is summed. */
void tests_add_windows(struct run *run, struct map *by_name);

/* Once the images are summed: counts each run of a test as one operation, and drops the tests left out. */
void tests_finish_windows(struct run *run);

/* An error, with the likely cause, unless the run has a test. */
FALLIBLE tests_check_found(const struct run *run);

/* The length of "test:EXECUTABLE/" at the start of a test window's name. */
size_t test_prefix_length(const char *name);
