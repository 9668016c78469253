/* One run: the dumps of a file or a folder of shards, with each window summed over threads and processes. */
#pragma once

#include "model/axis.h"
#include "model/name.h"

/* A descendant that is missing from a companion. */
struct unmeasured {
    const char *name, *problem;
};

struct window {
    struct name name;
    bool is_process;
    struct test *test;      /* NULL unless it is a test's window */
    const char *problem;    /* why it cannot be judged, with the way out; or NULL */
    struct figures figures; /* UNKNOWN if there is a problem */
    VECTOR(const struct window_part *) parts;

    /* Only in a companion; see load/merge/companions.h. */
    const struct window *owner;
    VECTOR(struct unmeasured) unmeasured;
};

typedef VECTOR(struct window *) windows;

/* A glob of --function, --pool or --tests that could not be measured. */
struct failed_request {
    struct name window; /* what --exclude must match to let it off, such as fn:GLOB */
    const char *problem;
};

/* Where the program and the libraries of one image came from. Only `allocdiff git` knows this. */
struct image_build {
    bool uses_tree;          /* it loaded or ran something from its side's tree */
    const char *wrong_build; /* names what it loaded that its side did not build; or NULL */
};

struct run {
    const char *path;
    struct stack_table stack_table;
    windows windows; /* named ones first, then by name */
    bool has_named, has_tests;
    bool is_partial; /* only some tests ran again, so it says nothing of other windows or of the command */
    VECTOR(const struct image *) images; /* those that count */

    struct map image_builds; /* by the address of the image; see run_image_build */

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
    VECTOR(struct failed_request) failed_requests; /* see load/functions/review.h */
    VECTOR(struct failed_request)
    unseen_tests;                    /* test functions that are inlined or stripped of their names */
    hook_request_list hook_requests; /* summed over the dumps, by functions_review */
    strings notes;
    const char *last_output; /* the end of what the command printed, if allocdiff has just run it; or NULL */
};

typedef VECTOR(struct run *) runs;

/* Whether the sites have `temporary`, `reallocs` and the like. That takes live stacks, and a recent shim. */
bool run_has_lifetimes(const struct run *run);

/* The history of the entry that set the window's peak, or NULL if there is no peak or it was not recorded. */
const struct heap_history *window_history(const struct window *window);

/* What `allocdiff git` found out about the image. Under any other command, both fields are empty. */
const struct image_build *run_image_build(const struct run *run, const struct image *image);

/* Whether, under `allocdiff git`, any of its programs came from the side's tree or loaded something from it.
 */
bool run_uses_tree(const struct run *run);
