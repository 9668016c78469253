/* The names of the states of tests and suites. */
#include "model/test_suite.h"

#include <string.h>

const char *const test_state_names[TEST_STATES] = TEST_STATE_NAMES;

const char *const suite_state_names[SUITE_STATES] = {
    [SUITE_FOLLOWED] = "followed",
    [SUITE_HOOKED] = "hooked",
    [SUITE_PLAIN] = "plain",
    [SUITE_STRIPPED] = "stripped",
    [SUITE_NO_SYMBOLS] = "no-symbols",
    [SUITE_HANDED_OVER] = "handed-over",
    [SUITE_NOT_HANDED_OVER] = "not-handed-over",
    [SUITE_LISTED] = "listed",
    [SUITE_UNLISTED] = "unlisted",
    [SUITE_TOO_LARGE] = "too-large",
};

size_t test_prefix_length(const char *name)
{
    const char *slash = strchr(name, '/');
    return slash ? (size_t)(slash + 1 - name) : strnlen(name, strlen("test:"));
}
