/* Runs the tests that allocdiff asks for in a process each, by starting this executable again. */
#pragma once

#include "base/common.h"

/* Edits a copy of the command line so that the framework runs only `test`, and returns the new number of
 * arguments. There is room for ALONE_SPARE_ARGUMENTS more. */
typedef size_t test_selector(const char **arguments, size_t count, const char *test);
enum { ALONE_SPARE_ARGUMENTS = 4 };

/* Reads the settings for this command line, and runs each test that is to run alone. If the process's other
 * tests are not needed, it then ends the process. `select` may be NULL: the hooks then skip the other tests.
 * Call it from a constructor, without the lock. */
void alone_run_tests(test_selector *select);

/* Whether this process is to measure the test with this window. */
bool alone_is_wanted(const char *window);

/* Runs this executable without the shim, with one or two more arguments in front of its own. Returns what it
 * printed, or "". */
const char *alone_ask(const char *first, const char *second);
