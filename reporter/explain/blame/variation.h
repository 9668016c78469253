/* The functions that make a window unstable. */
#pragma once

#include "model/explanation.h"

/* Adds to the blame those whose counts differ between the repeats of one side, widest first. */
void variation_find(struct blame *blame, enum side side, const runs *repeats,
                    const struct window *const *found);
