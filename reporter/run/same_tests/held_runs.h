/* Stands between a session and its trees under `allocdiff git --tests`. Each run of head that it hands on has
 * the third tree's window for every test that passes there and on base, and head's own for the others. */
#pragma once

#include "model/hunks.h"
#include "run/record/ab_session.h"

struct held_runs {
    struct ab_side third;    /* zeroed if no test file is held; without `idle_path` if it does not build */
    const char *reused_dump; /* base's first run, if it was recorded earlier; or NULL */
    const struct hunks *test_hunks; /* what the change does to the tests */
    /* A held test that allocates more as head has it also becomes a new window, NAME@head, so that its waste
     * on changed lines is found. */
    bool repeats_extended;

    /* The first round fills in the rest. The maps hold windows of the first runs, by their keys. */
    const struct run *first[SIDES];
    struct map of_base, of_head, of_third;
    struct map held;           /* the third tree's, for those that are judged there */
    struct map renames;        /* base's key for a test that is judged as head has it, by head's key */
    const char *third_problem; /* why the third tree gave no run, or NULL */
    bool third_has_failures;
    double seconds; /* that the first runs of base and head took */
};

/* Its context is a struct held_runs. */
side_recorder held_runs_record;

/* Whether the window stands for a test, or for a test program, that failed. */
bool window_has_failed(const struct window *window);
