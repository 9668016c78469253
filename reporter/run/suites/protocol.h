/* What allocdiff and the shim tell each other under --tests. shim/suites/ is the other end.
 *
 * allocdiff writes a file of settings, and names it in COUNTALLOC_TESTS. When the shim starts in a test
 * executable of a known framework, it writes a plan and runs allocdiff in the executable's place. That second
 * allocdiff starts the executable again for each test, with the plan. */
#pragma once

#include "run/record/recorder.h"
#include "test_messages.h"

/* Writes the settings, and adds the variable to the recorder's. */
FALLIBLE protocol_prepare(struct recorder *recorder);

/* Writes the settings again, so that later runs have only the tests with these windows, or all if none. */
FALLIBLE protocol_select(const struct recorder *recorder, const strings *names);

/* Reads those windows' names from the file that the variable's value names. */
FALLIBLE protocol_read_selection(const char *variable, struct map *names);
