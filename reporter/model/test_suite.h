/* What a dump says about a test executable and its tests. countalloc-dump(5) describes the states. */
#pragma once

#include "base/ending.h"
#include "base/memory.h"

enum test_state {
    TEST_RUNNING,
    TEST_PASSED,
    TEST_SKIPPED,
    TEST_FAILED,
    TEST_FAILED_ALONE,
    TEST_UNSEEN,
    TEST_NOT_ALONE,
    TEST_DUPLICATE,
    TEST_RETURNED,
    TEST_ABANDONED,
    TEST_STATES
};

enum suite_state {
    SUITE_HANDED_OVER,
    SUITE_NOT_HANDED_OVER,
    SUITE_LISTED,
    SUITE_UNLISTED,
    SUITE_TOO_LARGE,
    SUITE_NO_SYMBOLS,
    SUITE_HOOKED,
    SUITE_STRIPPED,
    SUITE_STATES
};

/* As the dump spells them. */
extern const char *const test_state_names[TEST_STATES], *const suite_state_names[SUITE_STATES];

/* The limits on one executable's listing. */
enum { SUITE_TEST_LIMIT = 1000000, SUITE_LISTING_LIMIT_MB = 64 };

struct test_result {
    const char *window;
    const char *detail; /* the end of a failed test's output, or why a test is unseen; or NULL */
    struct ending ending;
    enum test_state state;
};

/* One start of a test executable. */
struct suite {
    enum suite_state state;
    const char *prefix; /* of its windows' names: "test:EXECUTABLE/" */
    const char *path;
    const char *framework; /* NULL for tests that a glob picks out */
    int64_t runner;        /* the pid of the process that started it */
    VECTOR(struct test_result) tests;
};

/* What is known of a test besides its figures. Its window and that of its descendants share it. */
struct test {
    const char *window;        /* the name of its own */
    const struct suite *suite; /* the first that ran it */
    int64_t passes;            /* how often it ran in a process of its own */
    const char *output;        /* the last lines of a failure, made plain; or NULL */
    bool is_left_out;          /* it skipped itself, or it failed as its runner expected */
    bool has_failed;           /* it failed, crashed or never finished */
    bool is_edited;            /* the diff changes its own body; see run/suites/edited.h */
};
