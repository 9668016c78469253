/* One run: the dumps of a file or a folder of shards, with each window summed over threads and processes. */
#pragma once

#include "load/parse/axis.h"
#include "load/parse/name.h"

/* A descendant that is missing from a companion. */
struct unmeasured {
    const char *name, *problem;
};

struct window {
    struct name name;
    bool is_process;
    struct test *test;      /* see merge/tests.h; NULL for any other window */
    const char *problem;    /* why it cannot be judged, with the way out; or NULL */
    struct figures figures; /* UNKNOWN if there is a problem */
    VECTOR(const struct window_part *) parts;

    /* Only in a companion; see merge/companions.h. */
    const struct window *owner;
    VECTOR(struct unmeasured) unmeasured;
};

typedef VECTOR(struct window *) windows;

/* A glob of --function, --pool or --tests that could not be measured. */
struct failed_request {
    struct name window; /* what --exclude must match to let it off, such as fn:GLOB */
    const char *problem;
};

struct run {
    const char *path;
    struct stack_table stack_table;
    windows windows; /* named ones first, then by name */
    bool has_named, has_tests;
    bool is_partial; /* only some tests ran again, so it says nothing of other windows or of the command */
    VECTOR(const struct image *) images; /* those that count */

    const struct conditions *conditions; /* of the first image that counts */
    struct host host;
    bool many_hosts;
    const char *session;

    VECTOR(const struct module *) modules; /* loaded by any image, less the shim */
    bool build_is_known;                   /* they all have IDs */
    const char *commands;                  /* the digests of the commands that started the work */

    enum stacks_mode stacks; /* the least of any image */
    const char *no_stacks;   /* why stacks that were asked for are missing, or NULL */

    VECTOR(const struct dump *) dumps;
    const char *unfinished;   /* about the first process that did not end measured, or NULL */
    const char *signal_taken; /* about the first that took the toggle signal, or NULL */
    VECTOR(struct failed_request) failed_requests; /* see functions/review.h */
    VECTOR(struct failed_request)
    unseen_tests; /* test functions that are inlined or stripped of their names */
    strings notes;
};

typedef VECTOR(struct run *) runs;

/* Whether the sites have `temporary`, `reallocs` and the like. That takes live stacks, and a recent shim. */
bool run_has_lifetimes(const struct run *run);

/* The history of the entry that set the window's peak, or NULL if there is no peak or it was not recorded. */
const struct heap_history *window_history(const struct window *window);

/* Returns an error if a command that was run failed, other than with the status `expected`. */
FALLIBLE run_check_status(const struct run *run, int64_t expected);

/* Whether, under `allocdiff git`, any of its programs came from the side's tree or loaded something from it.
 */
bool run_uses_tree(const struct run *run);

/* Returns an error if no window at all can be judged. */
FALLIBLE run_check_measured(const struct run *run);

/* Returns an error if a function or pool was asked for and not measured, unless one of `excludes` matches
 * fn:GLOB. */
FALLIBLE run_check_functions(const struct run *run, const strings *excludes);

/* Returns an error that names the window and its problem. */
struct error *run_window_error(const struct run *run, const struct window *window);
