/* Decides whether each test passed, from its records and from how its processes ended. */
#pragma once

#include "model/dump.h"

struct test_outcome {
    enum {
        OUTCOME_PASSED,
        OUTCOME_LEFT_OUT, /* it skipped itself, or it failed as its runner expected */
        OUTCOME_FAILED,
        OUTCOME_UNMEASURED,
    } kind;
    const char *problem; /* for the last two, with the way out */
};

/* One dump, and what has been looked up in it. Free `by_pid` afterwards. */
struct outcome_finder {
    const struct dump *dump;
    struct map by_pid;
};

/* `start` is the image that has the suite. */
struct test_outcome outcome_of_test(struct outcome_finder *finder, const struct image *start,
                                    const struct test_result *result);

/* The outcome of the executable's own window. `is_explained` says whether any of its tests did not pass. */
struct test_outcome outcome_of_start(struct outcome_finder *finder, const struct image *start,
                                     bool is_explained);

/* Whether the process did anything but exit with 0, or run another program. */
bool outcome_is_failure(const struct image *image);

/* Why none of the suite's tests could be measured, with the way out; or NULL. */
const char *outcome_suite_problem(const struct suite *suite);
