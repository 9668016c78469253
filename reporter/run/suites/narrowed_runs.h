/* Checks the runs in which some tests ran without the others of their process. A cost that is paid once in a
 * process then goes to another test, but does so on both sides alike. */
#pragma once

#include "base/side.h"
#include "model/run.h"

/* Whether in every round each `wanted` test differs between the sides exactly as it did in the `first` runs.
 * If so, the runs are replaced by copies that have only those tests, with their first figures. */
bool narrowed_runs_confirm(const struct run *const first[SIDES], const struct map *wanted,
                           runs narrowed[SIDES]);
