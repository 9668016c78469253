/* Chooses, for each stack that changed, the edit of the diff that most likely changed it. */
#pragma once

#include "explain/blame/origins/paths.h"
#include "load/frames/source_frames.h"

struct suspect {
    enum suspect_kind {
        SUSPECT_NONE,        /* no edit bears on the stack */
        SUSPECT_IN_STACK,    /* the edit is in the function of a frame */
        SUSPECT_DECLARATION, /* it is in a type, a constant or a macro */
        SUSPECT_ELSEWHERE    /* it is in a function that is not in the stack */
    } kind;
    const struct edit *edit;
    const struct function *function; /* the one that has the edit, or NULL */
    const struct call *call;         /* the frame to show, or NULL for the one that allocates */
    int score;
};

/* What is the same for every window of a comparison. */
struct suspect_finder {
    struct edits *edits;
    const struct function_table *function_table;
    struct map ratings, functions, unlinked, by_last_word; /* caches */
    size_t unlinked_ratings;
};

/* Gives each path that changed a suspect. An entry whose suspect is a wrapper, such as an edited xmalloc or
 * vendored library, has its cursor moved there, so that the wrapper gets the row. */
void suspects_find(struct suspect_finder *finder, struct signed_sites *sites);

/* Returns NULL if both sides have the entry's stack with the same figures. */
const struct suspect *suspect_of(const struct signed_site *entry);

/* The position in an entry's stack that its suspect points to, or else the entry's own cursor. */
struct cursor suspect_cursor(const struct signed_site *entry);

/* The edited line to show for an entry whose suspect is in its stack. Stacks that differ only in which edited
 * line of a function they pass through share a suspect, but not this line. */
const struct edit *suspect_edit(struct suspect_finder *finder, const struct signed_site *entry);
