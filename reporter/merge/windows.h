/* Sums a run's windows. */
#pragma once

#include "merge/run.h"

/* Fills in the run's windows, and `unfinished`, from its dumps. */
void windows_merge(struct run *run);
