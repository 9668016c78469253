/* Brings a budget up to date with a run. */
#pragma once

#include "load/budget.h"
#include "model/verdict.h"

/* Lowers limits to what the run needs, and adds those that are missing. Raises or drops only what the
 * rules accept, and refuses to raise a limit that a window which is not accepted shares. Describes each
 * change in `changes`. */
FALLIBLE update_budget(struct budget *budget, struct run *run, const struct rules *rules, strings *changes);
