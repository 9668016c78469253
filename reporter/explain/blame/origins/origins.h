/* Turns a window's change by function into its rows, and into the places that a reviewer should read. */
#pragma once

#include "explain/blame/origins/parts.h"

/* What is the same for every window of a comparison. */
struct origin_context {
    struct suspect_finder finder;
    resized_types types;
};

/* Fills in the blame's deltas and origins. Reorders the groups' entries. A new test has no base, so with
 * `is_new_test` the origins are only those with waste on a line that the diff changes outside the tests. */
void origins_find(struct blame *blame, const struct signed_sites *sites, const function_groups *groups,
                  struct origin_context *context, bool is_new_test);
