/* Counts a free for each block that mimalloc's mi_heap_destroy releases. */
#pragma once

#include "elf/symbols.h"

/* Hooks that function, if the module has it. Call it after the entry points have been hooked, so that this
 * hook runs first. Where the blocks cannot be listed, none is called a leak. Under the lock. */
void destroyed_heaps_watch(const struct module *module);
