/* Applies --within and --without: narrows runs to what is allocated beneath one function, and not beneath
 * some others. */
#pragma once

#include "load/frames/source_frames.h"
#include "model/rules.h"

/* Adds to `narrowed` a copy of each run, whose windows hold only the stacks that the rules keep. If head has
 * no stack through the function of --within, that is an error, unless --accept names every window that lost
 * one. */
FALLIBLE within_narrow(const runs sides[SIDES], const struct function_table *function_table,
                       const struct rules *rules, runs narrowed[SIDES]);
