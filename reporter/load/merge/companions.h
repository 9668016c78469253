/* Companions: the windows named NAME/children, which hold what the descendants in a window allocated. */
#pragma once

#include "load/merge/processes.h"
#include "model/run.h"

/* Adds a run's companions to its merged windows, each right after its owner. */
void companions_add(struct run *run, struct obstacle_cache *obstacles);

/* The name that a window's companion has. */
struct name companion_name(const struct name *owner);

/* Returns a copy of the run, in which every window for which `is_wanted` holds has a companion. One that is
 * added holds zeros. */
struct run *companions_fill_in(const struct run *run,
                               bool (*is_wanted)(const struct window *owner, const void *context),
                               const void *context);
