/* The part that this process has in `allocdiff --tests`, from COUNTALLOC_TESTS and the executable's path. */
#pragma once

#include "base/common.h"

enum test_role {
    TEST_ROLE_NONE,       /* --tests was not given */
    TEST_ROLE_TOOL,       /* a shell, a compiler, a test runner or the like */
    TEST_ROLE_EXECUTABLE, /* one of the project's executables */
    TEST_ROLE_ALONE,      /* the same, started again to run one test */
    TEST_ROLE_DESCENDANT, /* a test started it */
};

extern INTERNAL enum test_role test_role;

/* Sets `test_role`. It needs config_load, and works before libc has started. */
void test_role_find(void);

/* The variable's value. */
const char *test_role_variable(void);

/* Overwrites the role in the environment, for the programs that this process starts. The variable keeps its
 * length, so that nothing that copies the environment allocates differently. */
void test_role_pass_on(const char *role);
