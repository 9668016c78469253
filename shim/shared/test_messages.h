/* What the shim and allocdiff pass each other under --tests. Both are built with this file, so it includes
 * nothing else of either. */
#pragma once

enum { ROLE_LENGTH = 8, TEST_NAME_SIZE = 4080 };

/* COUNTALLOC_TESTS holds a role of ROLE_LENGTH characters, and then the path of a file of settings. With this
 * role, the process may be a test executable. */
#define ROLE_SEARCH "search::"
/* A test started the process, so it is part of that test. */
#define ROLE_NONE "none::::"
/* The process and its descendants are tools. */
#define ROLE_TOOLS "tools:::"
/* A role of digits tells the process to run only the tests of the "alone" setting of that number. */

/* The file holds keys and values, each ended by a zero byte. These are the keys. */
#define SETTING_GLOB "glob"       /* the functions that match are tests */
#define SETTING_RERUN "rerun"     /* the suite has run once already, so what is not judged may be left out */
#define SETTING_COMMAND "command" /* the digest of a command line, to which the next four kinds apply */
#define SETTING_ALONE "alone"     /* the window of a test that is to be measured in a process of its own */
#define SETTING_WITH "with" /* the window of another test for the process of the last "alone" or "only" */
#define SETTING_ONLY "only" /* the window of a test to run; those that are not named are left out */
#define SETTING_SKIP "skip" /* none of its other tests is needed, so it exits at once */

/* The states in the dump's test records. countalloc-dump(5) describes them. */
enum test_state {
    TEST_RUNNING,
    TEST_PASSED,
    TEST_SKIPPED,
    TEST_FAILED,
    TEST_UNSEEN,
    TEST_RETURNED,
    TEST_ABANDONED,
    /* Only older dumps have these three. */
    TEST_FAILED_ALONE,
    TEST_NOT_ALONE,
    TEST_DUPLICATE,
    TEST_STATES
};

#define TEST_STATE_NAMES                                                                             \
    {                                                                                                \
        "running", "passed", "skipped", "failed", "unseen", "returned", "abandoned", "failed-alone", \
            "not-alone", "duplicate"                                                                 \
    }
