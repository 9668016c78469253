/* Sums a run's windows. */
#pragma once

#include "load/merge/processes.h"
#include "model/run.h"

/* Fills in the run's windows, and `unfinished`, from its dumps. */
void windows_merge(struct run *run, struct obstacle_cache *obstacles);

/* For a window that is made later: adds a part to it, and settles it once it has them all. */
void window_add_part(struct window *window, const struct window_part *part);
void window_finish(struct window *window);
