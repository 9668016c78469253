/* The checks that stand before every verdict: each run must be the intended build, whole, and ended as the
 * other side's did. Every command that judges passes through here. */
#pragma once

#include "model/verdict.h"

/* Refuses a run that failed, measured nothing, was blind to some of its work, or loaded the wrong build. */
FALLIBLE soundness_check_run(const struct run *run, const struct rules *rules);

/* The same for each of the verdict's runs, before it has rows. Adds notes on whatever is only doubtful. */
FALLIBLE soundness_check_runs(struct verdict *verdict);

/* Once the rows are judged: refuses sides that did unequal shares of the work, and a build that is compared
 * with itself. `same_figures` says whether no window differs. */
FALLIBLE soundness_check_sides(struct verdict *verdict, bool same_figures);

/* Once the rows are matched to a budget: refuses a run that was stopped before it did the work that a budget
 * is for. `will_update` says whether the budget is about to be tightened to this run. */
FALLIBLE soundness_check_finished(struct verdict *verdict, bool will_update);
