/* What to fix first: the waste of a run, added up by kind and by line. */
#pragma once

#include "explain/profile/sites.h"
#include "model/waste.h"

/* A window's part of a finding. */
struct finding_window {
    const struct window *window;
    int64_t allocs, bytes;
};

struct finding {
    struct waste waste;
    int64_t line_allocs;  /* all that the line allocates */
    struct cursor cursor; /* at the line, in the stack that has most of the blocks */
    struct cursor
        original; /* at the line that allocated what a copy copies; its stack is 0 if there is none */
    double share; /* of the allocations; or of the bytes, by --weight or if only bytes are saved */
    VECTOR(struct finding_window) windows; /* with the largest saving first */
};

typedef VECTOR(struct finding) findings;

/* The findings of `whole`, which is the sum of the windows `selected`, or the only one. Those that save most
 * allocations come first, or most bytes with WEIGHT_BYTES. */
findings findings_of(const struct run *run, const struct window *whole, const windows *selected,
                     enum weight weight);
