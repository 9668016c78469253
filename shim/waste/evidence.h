/* What the bytes of a block show when it is freed, or when the process exits. The block must be readable. */
#pragma once

#include "waste/blocks.h"
#include "waste/tally.h"

/* Returns the flags that say how much of the block was written, and whether it repeats the previous block of
 * its site. Sets `written` to the offset past its last written byte. */
unsigned evidence_of_contents(const struct block *block, struct site *site, size_t *written);

/* Returns the flags that say what became of a block that has a copy, and of its original. */
unsigned evidence_of_copy(const struct block *block, size_t written);

/* Whether `newest`, which copied from the start of `block`, takes its place as a larger block. */
bool evidence_of_growth(const struct block *block, const struct block *newest, const struct copy *copy,
                        bool has_same_stack);

/* Whether `newest`, which copied from `block`, could have taken the block itself. */
bool evidence_of_move(const struct block *block, const struct block *newest, const struct copy *copy);
