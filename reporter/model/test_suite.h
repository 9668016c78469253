/* What a dump says about a test executable and its tests. countalloc-dump(5) describes the states. */
#pragma once

#include "base/ending.h"
#include "base/memory.h"
#include "test_messages.h"

struct image;

enum suite_state {
    SUITE_FOLLOWED, /* the hooks of a known framework name its tests */
    SUITE_HOOKED,   /* a glob does */
    SUITE_PLAIN,    /* it has neither */
    SUITE_STRIPPED,
    SUITE_NO_SYMBOLS,
    /* Only older dumps have the rest. */
    SUITE_HANDED_OVER,
    SUITE_NOT_HANDED_OVER,
    SUITE_LISTED,
    SUITE_UNLISTED,
    SUITE_TOO_LARGE,
    SUITE_STATES
};

/* As the dump spells them. */
extern const char *const test_state_names[TEST_STATES], *const suite_state_names[SUITE_STATES];

/* One run of one test. */
struct test_result {
    const char *window;
    const char *group;         /* tells it from other tests with that window; or NULL */
    const char *detail;        /* why it is unseen, or in an older dump the end of its output; or NULL */
    const struct image *image; /* the suite's, or a child's that the framework forked */
    int64_t id;                /* of its window in that image; 0 if it has none, and in an older dump */
    uint64_t after;            /* a hash of the tests that ran before it in its process */
    struct ending ending;      /* only in an older dump */
    enum test_state state;
};

/* What an executable allocated outside the tests while one of its suites or groups ran. */
struct test_group {
    const char *name;
    int64_t allocs, bytes, net;
};

/* One start of one of the project's executables. */
struct suite {
    enum suite_state state;
    const char *prefix; /* of its tests' names: "test:EXECUTABLE/" */
    const char *path;
    const char *framework; /* NULL unless it is known */
    const char *package;   /* cargo's, or NULL */
    const char *detail;    /* why nothing could be hooked, or NULL */
    int64_t runner;        /* the pid of the process that started it */
    int64_t shard_index, shard_count;
    bool is_stripped; /* so the framework's code in it cannot be told from the project's */
    bool is_alone;    /* it was started to run one test by itself */
    VECTOR(struct test_result) tests;
    VECTOR(struct test_group) groups;
};

/* What is known of a test besides its figures. Its window and that of its descendants share it. An
 * executable's own window, which has what it allocates outside its tests, counts as a test too. */
struct test {
    const char *window;        /* the name of its own */
    const char *plain_name;    /* that name, without what tells it from tests of the same name */
    const char *identity;      /* the same in any run, whichever other tests that has */
    const struct suite *suite; /* the first that ran it */
    const char *output;        /* the lines that show its failure, made plain; or NULL */
    uint64_t after;            /* is the same in two runs if the same tests ran before it in its process */
    int64_t passes;            /* how often it ran and did not fail; for an executable, its starts */
    int64_t failed_starts;     /* of an executable, those that ended with another status than 0 */
    bool is_executable;
    bool ended_process; /* so no later test of that process was reached */
    bool has_failed;    /* it failed, crashed or never finished */
};

/* The length of "test:EXECUTABLE/" at the start of a test's name, or of "test:" in an executable's. */
size_t test_prefix_length(const char *name);
