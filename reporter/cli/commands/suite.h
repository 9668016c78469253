/* How `ab` and `git` run a test suite: each side once, and then only the tests that differ. */
#pragma once

#include "cli/commands/stages.h"
#include "run/record/ab_session.h"

/* What the runs so far have shown about how to run the suite again. It starts as zeros. */
struct suite_plan {
    const struct run *first[SIDES];
    struct map alone;        /* as in struct test_selection */
    bool must_be_whole;      /* the tests that differ do not run alike without the other processes */
    bool needs_other_tests;  /* nor without the other tests of their own process */
    bool has_left_out_tests; /* in some run since the last that had them all */
    time_t first_second;     /* in which the first runs ended */
    double first_seconds;    /* that they took */
    strings notes;
};

/* Runs the sides until every test's result is settled, and adds the runs to `sides`. Unless the session's
 * `only` is empty, just the tests with those windows are repeated. */
FALLIBLE suite_run_rounds(const struct options *options, struct recorder *recorder,
                          const struct ab_session *session, struct suite_plan *plan, runs sides[SIDES]);

/* Whether suite_run_changed has any test to run. */
bool suite_needs_explaining(const struct verdict *verdict);

/* Runs the session for the tests whose figures differ in the verdict, or for all if none does. Under --gate
 * waste, all run. */
FALLIBLE suite_run_changed(struct recorder *recorder, const struct ab_session *session,
                           struct suite_plan *plan, const struct verdict *verdict, runs sides[SIDES]);

/* The windows, on both sides, of the tests that regressed. There are none if any other window regressed too.
 */
strings suite_regressed_tests(const struct verdict *verdict);
