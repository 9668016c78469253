/* Judges one run against a budget. */
#pragma once

#include "load/budget.h"
#include "model/verdict.h"

/* The limits are the verdict's base. Where several entries match a window, the tightest limit holds. */
FALLIBLE check_budget(const struct budget *budget, struct run *run, const struct rules *rules,
                      struct verdict **verdict);
