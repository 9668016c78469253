/* What surrounds the figures: whether the runs are sound, and how they differ. */
#pragma once

#include "compare/verdict.h"

/* Refuses a run that failed, or measured nothing, and notes what is doubtful in the others. */
FALLIBLE conditions_check_runs(struct verdict *verdict);

/* Notes how the sides' conditions and builds differ. Refuses a build that is compared with itself. */
FALLIBLE conditions_compare(struct verdict *verdict, bool same_figures);

/* What is most likely to make a program's counts repeat, given how it was run. */
const char *conditions_cure(const struct run *run);

/* Whether both loaded the same objects, all of which have IDs. */
bool conditions_same_build(const struct run *base, const struct run *head);
