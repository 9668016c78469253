/* The last judgement, which takes the causes into account: it applies accepted causes and --gate waste. */
#pragma once

#include "model/decision.h"

/* Under --gate waste, returns an error if a window rose and was not searched for waste. `why_no_stacks` says
 * why the runs that were to do that failed, or is NULL. */
FALLIBLE gate_decide(const struct verdict *verdict, const struct explanation *explanation,
                     const char *why_no_stacks, const struct decision **decision);
