/* Finds the functions that are responsible for each window's change. The verdict never depends on this. */
#pragma once

#include "explain/blame/deltas.h"
#include "judge/budget/sites.h"
#include "judge/compare/verdict.h"
#include "load/parse/hunks.h"

struct blame_options {
    struct function_table *function_table;
    const struct hunks *hunks;           /* or NULL */
    const struct kept_sites *kept_sites; /* which stand for base under a budget; or NULL */
    bool wants_flames;
};

/* Gives each row of the verdict a blame, from runs with stacks: the verdict's own, or others of the same
 * programs. Does nothing if a side has no stacks. */
void blame_verdict(struct verdict *verdict, const runs sides[SIDES],
                   const struct blame_options *blame_options);
