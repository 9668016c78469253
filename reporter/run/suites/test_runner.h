/* allocdiff in a test executable's place: it runs each test that the arguments select in a process
 * of its own, so that no test's figures depend on another, and ends as the executable would have. */
#pragma once

#include <stdbool.h>

/* Whether allocdiff was started by the shim, and not by a user. */
bool test_runner_is_asked_for(int count, char **arguments);

/* Returns the exit status, unless it dies of the signal that ended a test. */
int test_runner_run(int count, char **arguments);
