/* A function's change, split by line: each line of one side is set against the same line of the other. */
#pragma once

#include "explain/blame/signed_sites.h"

/* The entries of both sides at one line. A side may have none. */
struct line_pair {
    struct site_range range;
    struct change change;
};

typedef VECTOR(struct line_pair) line_pairs;

/* Sorts the range by the lines of its cursors, and lists them. The caller frees `at`. */
line_pairs line_pairs_list(const struct signed_sites *sites, struct site_range range);
