/* How `ab` and `git` run a test suite: each side once, and then only the tests that differ. */
#pragma once

#include "cli/commands/stages.h"
#include "run/record/ab_session.h"

/* Runs the sides until every test's result is settled, and adds the runs to `sides`. Unless the session's
 * `only` is empty, even the first runs have just the tests with those windows. */
FALLIBLE suite_run_rounds(const struct options *options, struct recorder *recorder,
                          const struct ab_session *session, runs sides[SIDES]);

/* Runs the session for the tests whose figures differ in the verdict, or for all if none does. */
FALLIBLE suite_run_changed(struct recorder *recorder, const struct ab_session *session,
                           const struct verdict *verdict, runs sides[SIDES]);

/* The windows, on both sides, of the tests that regressed. There are none if any other window regressed too.
 */
strings suite_regressed_tests(const struct verdict *verdict);
