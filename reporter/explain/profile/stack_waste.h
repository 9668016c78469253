/* The working figures of one stack, while the waste of a window is decided. */
#pragma once

#include "model/source_frame.h"
#include "model/waste.h"

/* What became of the copies among some blocks, including those that copied only one member. */
struct copy_evidence {
    struct waste duplicate, movable;
    int64_t changed, original_gone;
    bool has_members;
};

struct stack_waste {
    uint32_t stack;
    struct cursor blamed;
    int64_t allocs, bytes, smallest, largest;
    int64_t contained;       /* blocks that were not seen to outlive the blamed function */
    int64_t outgrown_itself; /* blocks that ended just after this stack allocated a larger one */
    int64_t repeated, in_bulk;
    int64_t spare;      /* blocks of which most or all was never written */
    int64_t final_size; /* the largest block that one of its own grew into, in any number of steps */
    struct copy_evidence copies;
    struct deep_copy *deep_copy; /* that it is part of, or NULL; kept by deep_copies.c */
    struct waste kinds[WASTE_KINDS];
};

typedef VECTOR(struct stack_waste *) stack_wastes;

struct placed_observation {
    const struct observation *observation;
    struct stack_waste *stack;
    const struct source_frame *end; /* where the blamed function was at the free, if it was still running */
};

typedef VECTOR(struct placed_observation) placed_observations;
