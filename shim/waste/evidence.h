/* What the bytes of a block show when it is freed, or when the process exits. The block must be readable. */
#pragma once

#include "waste/blocks.h"
#include "waste/contents.h"
#include "waste/tally.h"

enum { MOST_HASHED = 4 << 20 }; /* a larger block may be sparse, and reading it would map all its pages */

/* Whether bytes hold more than blanks and pointers. Objects often end alike although they held different
 * things: emptied, or left with only pointers to addresses that are reused. Whether those are equal would
 * also depend on the layout of the heap. */
bool evidence_of_plain_data(const char *start, size_t written);

/* Returns the flags that say how much of a block was written, and whether it repeats the previous block of
 * its site. `written` is what contents_written gave. */
INLINE unsigned evidence_of_bytes(const char *start, size_t size, bool is_filled, size_t written,
                                  struct site *site)
{
    uint64_t *last_hash = &sites_waste(site)->last_hash;
    const uint64_t hash = LIKELY(written <= MOST_HASHED) ? contents_hash(start, written) + size : 0;
    const bool is_same = hash == __atomic_load_n(last_hash, __ATOMIC_RELAXED) && hash;
    __atomic_store_n(last_hash, hash, __ATOMIC_RELAXED);
    const unsigned seen = is_same && evidence_of_plain_data(start, written) ? SEEN_REPEATED : 0;
    if (LIKELY(written > 0 && written >= size - written) || !is_filled)
        return seen;
    return written == 0 ? SEEN_UNWRITTEN : seen | SEEN_OVERSIZED;
}

/* Does the same for a record, and sets `written`. */
unsigned evidence_of_contents(const struct block *block, struct site *site, size_t *written);

/* Returns the flags that say what became of a block that has a copy, and of its original. */
unsigned evidence_of_copy(const struct block *block, size_t written);

/* Whether `newest`, which copied from the start of `block`, takes its place as a larger block. */
bool evidence_of_growth(const struct block *block, const struct block *newest, const struct copy *copy,
                        bool has_same_stack);

/* Whether `newest`, which copied from `block`, could have taken the block itself. */
bool evidence_of_move(const struct block *block, const struct block *newest, const struct copy *copy);
