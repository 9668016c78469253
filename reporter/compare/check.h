/* Judges one run against a budget, and brings a budget up to date with a run. */
#pragma once

#include "compare/verdict.h"
#include "read/budget.h"

/* The limits are the verdict's base. Where several entries match a window, the tightest limit holds. */
FALLIBLE check_budget(const struct budget *budget, struct run *run, const struct rules *rules,
                      struct verdict **verdict);

/* Lowers limits to what the run needs, and adds the windows that have none. Raises or drops only what the
 * rules accept, and refuses to raise a limit that a window which is not accepted shares. Describes each
 * change in `changes`. */
FALLIBLE check_update(struct budget *budget, struct run *run, const struct rules *rules, strings *changes);
