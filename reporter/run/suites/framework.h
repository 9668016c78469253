/* The test frameworks that --tests knows. A new one is a file in frameworks/, and a row in framework.c. */
#pragma once

#include "run/suites/arguments.h"
#include "run/suites/scanning.h"

/* A function that marks out the body of a test. The shim hooks it. */
struct boundary {
    const char *kind;   /* such as "around": see enum boundary in shim/suites/plan.h */
    const char *symbol; /* how its mangled name starts, and after a star, a part that follows somewhere */
};

/* One start of a test executable. */
struct invocation {
    const char *executable; /* its base name */
    argument_list arguments;
};

enum purpose {
    PURPOSE_TESTS,
    PURPOSE_QUERY,      /* it lists tests or prints help, and a runner may be waiting for the answer */
    PURPOSE_OTHER_WORK, /* such as benchmarks and doc tests, which are left alone and are not repeated */
};

struct framework {
    const char *name;
    const char *marker; /* a text that is among the constants of the framework's code, and of nothing else */
    const struct boundary *boundaries; /* ended by one without a kind */
    bool (*takes_word)(const char *option);
    enum purpose (*purpose)(const struct invocation *invocation);

    /* The one test that the arguments name, if it is known without a listing. May be NULL, or return NULL. */
    const char *(*only_test)(const struct invocation *invocation);

    /* The arguments that list the tests which the invocation selects, and the names in what that prints. */
    strings (*listing_arguments)(const struct invocation *invocation);
    strings (*parse_listing)(const struct invocation *invocation, const char *text);

    /* The arguments that run one of the listed tests, and otherwise do as the invocation asks. */
    strings (*test_arguments)(const struct invocation *invocation, const strings *tests, size_t index);

    /* Whether a process that entered this many bodies ran more than its own test. May be NULL. */
    bool (*ran_others)(const struct invocation *invocation, uint32_t bodies);

    /* Whether the definition of this test of this executable starts at that place. */
    bool (*defines)(const struct test_source *source, const char *executable, const char *test);

    const char *const *variables; /* for each test: NAME=VALUE sets one, and NAME removes one; or NULL */
    const char *skip_mark;        /* in the output of a test that skipped itself; or NULL */
    bool lists_ignored;           /* a test may be listed and yet not run */
    bool ignores_case;            /* a name selects every test that differs from it only in case */
};

extern const struct framework framework_googletest, framework_catch2_v2, framework_catch2_v3,
    framework_doctest, framework_libtest;

/* Ended by NULL. */
extern const struct framework *const frameworks[];

/* The framework with this name, or NULL. */
const struct framework *framework_named(const char *name);
