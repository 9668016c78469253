/* Finds the functions and edits that are responsible for each window's change. */
#pragma once

#include "judge/budget/sites.h"
#include "load/frames/source_frames.h"
#include "model/explanation.h"
#include "model/hunks.h"
#include "model/verdict.h"

struct blame_options {
    struct function_table *function_table;
    const struct hunks *hunks;           /* or NULL */
    const struct kept_sites *kept_sites; /* used as base under a budget; or NULL */
};

/* Finds a blame for each row of the verdict, from runs with stacks: the verdict's own, or others of the same
 * programs. Explains nothing if a side has no stacks. */
struct explanation blame_verdict(const struct verdict *verdict, const runs sides[SIDES],
                                 const struct blame_options *blame_options);
