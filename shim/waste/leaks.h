/* At exit, finds the blocks that are lost, and counts what the other live blocks hold. */
#pragma once

#include "runtime/modules.h"
#include "waste/tally.h"

/* Call it on the exiting thread, before the last checkpoint. Only the first call does anything. `allocator`
 * is the library that provides malloc, or NULL. Takes the lock. */
void leaks_find(const struct link_map *allocator);

/* Tells that some frees will not be seen, so that no block can be called lost. Under the lock. */
void leaks_give_up(void);

/* What it has counted. Under the lock. */
const struct tally *leaks_tally(void);

/* Whether it has run, and could read all the memory that it had to. Under the lock. */
bool leaks_were_checked(void);
