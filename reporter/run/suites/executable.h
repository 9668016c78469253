/* A test executable that the shim has handed over to allocdiff, and the ways to start it again. */
#pragma once

#include "run/suites/framework.h"
#include "run/suites/protocol.h"

struct executable {
    const struct framework *framework;
    struct invocation invocation;
    const char *path;
    const char *name;   /* its own first argument */
    strings words;      /* its other arguments */
    const char *prefix; /* of its windows' names */
    const char *image;  /* the id of the image that handed over, which the records are filed under */
    const char *dump;
    const char *preload, *settings; /* the values of LD_PRELOAD and COUNTALLOC_TESTS */
    int plan_descriptor;
    struct plan_header *plan;
    char *const *test_environment;
};

/* Takes in what the shim passed to allocdiff. */
FALLIBLE executable_open(struct executable *executable, int count, char **arguments);

/* Runs it without the shim, and keeps what it prints on stdout. */
FALLIBLE executable_ask(const struct executable *executable, const strings *words, struct ending *ending,
                        const char **output);

struct test_process {
    struct ending ending;
    uint32_t bodies;    /* how often it entered a test's body */
    const char *output; /* the end of what it printed */
};

/* Runs it under the plan, with `window` open while a body runs. Its output is passed on when it has ended. */
FALLIBLE executable_run_test(const struct executable *executable, const strings *words, const char *window,
                             struct test_process *process);

/* Runs it as it was invoked, with no window. */
FALLIBLE executable_run_whole(const struct executable *executable, struct test_process *process);

/* Replaces allocdiff with it, as it was invoked. Returns only an error. */
FALLIBLE executable_resume(const struct executable *executable);
