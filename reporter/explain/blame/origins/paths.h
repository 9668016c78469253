/* Matches base's stacks with head's through the diff, to find those that changed. */
#pragma once

#include "explain/blame/origins/frame_edits.h"
#include "explain/blame/signed_sites.h"

/* A frame whose function is edited, or names something that is. */
struct call {
    const struct source_frame *source;
    const struct frame_edit *frame;
    unsigned position; /* among the stack's frames outside the libraries, innermost first */
    unsigned depth;    /* how many callers out it is from the function that allocates */
    bool is_beneath;   /* it is a wrapper that the allocating function calls */
    struct call_tally {
        unsigned changed, unchanged; /* the window's paths that make the same call from the same line */
    } * tally;
};

/* The entries of both sides that have the same functions and lines in their stacks. */
struct path {
    struct change change;
    const struct change *line;       /* the change of all the paths that allocate at its line */
    const struct signed_site *entry; /* one of head's if it has any; valid until the entries are sorted */
    VECTOR(struct call) calls;
    bool is_on[SIDES], reallocates, is_changed;
    bool is_scratch;               /* its suspect frees all its blocks; see scratch.h */
    const struct suspect *suspect; /* see suspects.h */
};

typedef VECTOR(struct path *) paths;

/* Sets each entry's `path`, and returns those that changed. They belong to the scratch arena. */
paths paths_find(struct signed_sites *sites);

/* The frame of an entry's stack that is at a call's `position`. */
struct cursor path_cursor(const struct signed_site *entry, unsigned position);
