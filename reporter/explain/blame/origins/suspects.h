/* Chooses, for each stack that changed, the edit of the diff that most likely changed it. */
#pragma once

#include "explain/blame/origins/edited_lines.h"
#include "explain/blame/signed_sites.h"
#include "load/frames/source_frames.h"

struct suspect {
    enum suspect_kind {
        SUSPECT_NONE,        /* no edit bears on the stack */
        SUSPECT_IN_STACK,    /* the edit is in the function of a frame */
        SUSPECT_DECLARATION, /* it is in a type, a constant or a macro that the frame uses */
        SUSPECT_ELSEWHERE    /* it is in a function that is not in the stack */
    } kind;
    const struct edit *edit;
    const struct function
        *function; /* for SUSPECT_IN_STACK and SUSPECT_ELSEWHERE, the one that has the edit */
    const struct source_frame *frame; /* through which the edit was found, or NULL */
    unsigned position; /* of that frame among the stack's frames outside the libraries, innermost first */
    unsigned depth;    /* how many callers out it is from the function that allocates */
    bool is_beneath;   /* the frame is a wrapper that the allocating function calls */
    enum symptom symptom;
    int score;
};

/* What is the same for every window of a comparison. */
struct suspect_finder {
    struct edits *edits;
    struct function_table *function_table;
    struct map ratings, functions, unlinked; /* caches */
};

/* Sets each entry's `suspect`, or leaves it NULL if both sides have the stack with the same figures. An entry
 * whose suspect is a wrapper, such as an edited xmalloc or vendored library, has its cursor moved there. */
void suspects_find(struct suspect_finder *finder, struct signed_sites *sites);

/* The position in an entry's stack that its suspect points to, or else the entry's own cursor. */
struct cursor suspect_cursor(const struct signed_site *entry);

/* The edited line to show for one entry. Stacks that differ only in which edited line of a function they pass
 * through share a suspect, but not this line. */
const struct edit *suspect_edit(struct suspect_finder *finder, const struct signed_site *entry);
