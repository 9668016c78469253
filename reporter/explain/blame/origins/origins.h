/* Turns a window's change by function into its rows, and into the places that a reviewer should read. */
#pragma once

#include "explain/blame/origins/resized_types.h"
#include "load/frames/source_frames.h"

/* What is the same for every window of a comparison. */
struct origin_context {
    struct function_table *function_table;
    resized_types types;
};

/* Fills in the blame's deltas and origins. Reorders the groups' entries. */
void origins_find(struct blame *blame, const struct signed_sites *sites, const function_groups *groups,
                  const struct origin_context *context);
