/* Runs the tests that allocdiff asks for in a process each, or without the others, by starting this
 * executable again. */
#pragma once

#include "base/common.h"

/* Edits a copy of the command line so that the framework runs only the `tests`, which end with NULL, and
 * returns the new number of arguments. There is room for one more for each test, and for
 * ALONE_SPARE_ARGUMENTS. */
typedef size_t test_selector(const char **arguments, size_t count, const char *const *tests);
enum { ALONE_SPARE_ARGUMENTS = 4 };

/* Reads the settings for this command line, and runs each test that is to run alone. If the process's other
 * tests are not needed, it then ends the process. `select` may be NULL: the hooks then skip the other tests.
 * Call it from a constructor, without the lock. */
void alone_run_tests(test_selector *select);

/* Whether this process is to measure the test with this window. */
bool alone_is_wanted(const char *window);

/* Whether the hooks are to skip the code of the tests that it does not measure. */
bool alone_skips_others(void);

/* Runs this executable without the shim, with one or two more arguments in front of its own. Returns what it
 * printed, or "". */
const char *alone_ask(const char *first, const char *second);
