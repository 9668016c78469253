/* What the shim and allocdiff pass each other under --tests. Both are built with this file, so it includes
 * nothing else of either. */
#pragma once

#include <stdint.h>

enum { ROLE_LENGTH = 8, TEST_NAME_SIZE = 4096 };

/* COUNTALLOC_TESTS holds a role of ROLE_LENGTH characters, and then the path of a file of settings. A role of
 * digits is the descriptor of a plan. With this one, the process may be a test executable. */
#define ROLE_SEARCH "search::"
/* The process and its descendants are not test executables, usually because a test started them. */
#define ROLE_NONE "none::::"

/* The arguments with which the shim runs allocdiff. The executable's own follow them. */
enum hand_over_argument {
    HAND_OVER_NAME,
    HAND_OVER_FRAMEWORK,
    HAND_OVER_PLAN,
    HAND_OVER_IMAGE,
    HAND_OVER_PATH,
    HAND_OVER_PRELOAD,
    HAND_OVER_ARGUMENTS
};
#define HAND_OVER_PROGRAM_NAME "allocdiff (tests)"

/* The part of a plan that allocdiff reads and writes. */
struct plan_header {
    uint32_t hook_count;
    uint32_t bodies;           /* how often a test's process has entered a body */
    char failure[256];         /* why a test's process could not hook a function */
    char name[TEST_NAME_SIZE]; /* of the window, or empty for none. At the hand-over, the names' prefix */
};
