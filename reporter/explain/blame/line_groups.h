/* Splits a function's entries by line, and pairs base's lines with head's. Line numbers shift between the
 * sides, so a pair comes from the diff, from the function's layout, or else from the lines' figures. */
#pragma once

#include "explain/blame/signed_sites.h"

/* The entries of both sides at one line. A side may have none. */
struct line_pair {
    struct site_range range;
    struct change change;
};

typedef VECTOR(struct line_pair) line_pairs;

/* The source frame's line, or without debug information its address. `source` may be NULL. */
uint32_t line_key_of(const struct source_frame *source);

/* The number in head of a line that both sides surely have, or 0 if it was edited or may have been. `hunks`
 * and `source` may be NULL. */
int64_t line_number_in_head(const struct hunks *hunks, enum side side, const struct source_frame *source);

enum pairing { PAIR_IDENTICAL /* only lines with the same figures */, PAIR_SIMILAR };

/* Sorts the range by the lines of its cursors, and lists them. The caller frees `at`. */
line_pairs line_pairs_list(const struct signed_sites *sites, struct site_range range, enum pairing pairing);

/* Sorts the range by key, and lists the entries of each key. The caller frees `at`. */
line_pairs line_pairs_by_key(struct site_range range);
