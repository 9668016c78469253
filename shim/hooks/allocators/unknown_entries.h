/* Detects blocks that a known allocator hands out past the entry points that the shim counts: through a
 * function of a newer release, or through an inlined copy. Each check sets a fault, so that such blocks never
 * read as zero. */
#pragma once

#include "elf/symbols.h"
#include "hooks/allocators/entry_points.h"

/* Watches a function whose name suggests that it allocates, for a call that returns an address without any
 * counted allocation. Under the lock. */
void unknown_entries_watch(const struct symbol *function, const struct module *module);

/* Watches an allocator's internal slow path, for a call from outside every entry point. Returns NULL, or why
 * it cannot be hooked. Under the lock. */
const char *unknown_entries_watch_slow_path(const struct symbol *function, const struct module *module);

/* Notes that the code at `caller` has passed a block that was never counted to `point`. */
void unknown_entries_note_block(const struct entry_point *point, uintptr_t caller);
