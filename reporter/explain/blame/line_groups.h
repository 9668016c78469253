/* Groups a function's entries by line, and matches base's lines with head's. Line numbers shift between the
 * sides, so a match comes from the diff, from the function's layout, or from identical figures. */
#pragma once

#include "explain/blame/signed_sites.h"

/* One side's entries at one line. */
struct line_group {
    struct site_range range;
    struct change change;
    enum side side;
    bool changed;               /* in the diff */
    bool is_certain;            /* the line is known to be unedited, so it can match only itself */
    struct line_group *partner; /* the same line on the other side, or NULL */
};

typedef VECTOR(struct line_group) line_groups;

/* The source frame's line, or without debug information its address. `source` may be NULL. */
uint32_t line_key_of(const struct source_frame *source);

/* The number in head of a line that both sides surely have, or 0 if it was edited or may have been. `hunks`
 * and `source` may be NULL. */
int64_t line_number_in_head(const struct hunks *hunks, enum side side, const struct source_frame *source);

enum line_matching { BY_SUM, BY_PLACE_THEN_SUM };

/* Sorts the range by the places of its cursors, and lists them, base's first. The caller
 * frees `at`. */
line_groups line_groups_list(const struct signed_sites *sites, enum line_matching matching,
                             struct site_range range);
