/* The last judgement, which takes the causes into account: it applies accepted causes and --gate waste. */
#pragma once

#include "model/decision.h"

/* Under --gate waste, returns an error if a window rose and was not searched for waste. */
FALLIBLE gate_decide(const struct verdict *verdict, const struct explanation *explanation,
                     const struct decision **decision);
