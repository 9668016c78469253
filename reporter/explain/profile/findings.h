/* What to fix first: the few lines of a run at which the figures prove that there is something to save. */
#pragma once

#include "explain/profile/sites.h"

enum { FINDINGS_LIMIT = 5 };

enum finding_kind {
    FINDING_TEMPORARY, /* small blocks that are freed before the next allocation */
    FINDING_REALLOC,   /* a block that is grown by many reallocs */
    FINDING_COPY,      /* a block that is grown by allocating, copying and freeing, as a vector's is */
    FINDING_LEAK,      /* blocks that are never freed, and whose number grows with the window's ops */
    FINDING_KINDS
};

struct finding {
    enum finding_kind kind;
    const struct window *window;
    struct cursor cursor; /* at the line */
    uint32_t stack;       /* the one that the cursor is in, which has most of the count */
    int64_t stack_count;  /* how much that is */
    int64_t count;        /* the allocations that the cure would save, or the blocks that it would free */
    int64_t allocs;       /* all that the stacks with this pattern make in the window */
    int64_t largest;      /* the largest block, in bytes */
    int64_t bytes;        /* never freed; UNKNOWN for the other kinds */
};

/* There are at most FINDINGS_LIMIT, with the largest count first. */
typedef VECTOR(struct finding) findings;

/* Looks for findings in one more window. Where a line has one in several windows, the largest is kept. */
void findings_add_window(findings *found, const struct run *run, const struct window *window);
