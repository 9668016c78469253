/* Companions: the windows named NAME/children, which hold what the descendants in a window allocated. */
#pragma once

#include "load/merge/run.h"

/* Adds a run's companions to its merged windows, each right after its owner. */
void companions_add(struct run *run);

/* The name that a window's companion has. */
struct name companion_name(const struct name *owner);

/* Gives every window for which `is_wanted` holds a companion of zeros, unless it has a companion. */
void companions_fill_in(struct run *run, bool (*is_wanted)(const struct window *owner, const void *context),
                        const void *context);
