/* In waste mode, watches the functions by which a linked allocator tells the usable size of a block. */
#pragma once

#include "elf/symbols.h"

/* Whether a symbol is one of those functions. */
bool usable_size_is_told_by(const struct symbol *function);

/* Hooks one, if it can be hooked. Under the lock. */
void usable_size_watch(const struct symbol *function);
