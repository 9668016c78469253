/* The names of the states of tests and suites. */
#include "model/test_suite.h"

const char *const test_state_names[TEST_STATES] = {
    [TEST_RUNNING] = "running",           [TEST_PASSED] = "passed",
    [TEST_SKIPPED] = "skipped",           [TEST_FAILED] = "failed",
    [TEST_FAILED_ALONE] = "failed-alone", [TEST_UNSEEN] = "unseen",
    [TEST_NOT_ALONE] = "not-alone",       [TEST_DUPLICATE] = "duplicate",
    [TEST_RETURNED] = "returned",         [TEST_ABANDONED] = "abandoned",
};

const char *const suite_state_names[SUITE_STATES] = {
    [SUITE_HANDED_OVER] = "handed-over", [SUITE_NOT_HANDED_OVER] = "not-handed-over",
    [SUITE_LISTED] = "listed",           [SUITE_UNLISTED] = "unlisted",
    [SUITE_TOO_LARGE] = "too-large",     [SUITE_NO_SYMBOLS] = "no-symbols",
    [SUITE_HOOKED] = "hooked",           [SUITE_STRIPPED] = "stripped",
};
