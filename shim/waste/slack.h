/* The bytes past a block's size that its allocator lets the program use. They may hold stale pointers, so the
 * search for leaks reads them only if the program has asked for the block's usable size. */
#pragma once

#include "waste/blocks.h"

/* Tells that the program has learnt the usable size of the block at `start`, which may be unknown. */
void slack_note(const void *start, size_t usable);

/* The size of a block, with any slack that the program knows of. */
size_t slack_known_size(const struct block *block);

/* Tells that a realloc has replaced a block which has BLOCK_USES_SLACK. */
void slack_carry_over(const struct block *old, const struct block *fresh);
