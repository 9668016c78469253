/* Decides the kind of each block, from what the shim saw of it and from the function that it is blamed on. */
#pragma once

#include "model/source_frame.h"
#include "model/waste.h"

/* The waste among the blocks that a window allocated, in total and not per op, with one entry for each stack
 * and kind. Growth is at the stack of the larger block, because that is the allocation which the cure saves.
 * The run's wrappers must have been marked. The result belongs to `arena`, which may be NULL. */
wastes waste_in_window(struct arena *arena, const struct run *run, const struct window *window);
