/* A function's entries, by line. Lines cannot be matched by number, since they shift; so a line on one side
 * cancels one that has the same sum on the other. */
#pragma once

#include "attribute/ledger.h"

/* One side's entries at one line. */
struct line {
    struct slice slice;
    struct change change;
    enum side side;
    bool changed, cancelled;
};

typedef VECTOR(struct line) lines;

/* The step's line, or without debug information its address. `step` may be NULL. */
uint32_t place_of_step(const struct step *step);

/* Sorts the slice by the places of its cursors, and lists them, base's first. `hunks` may be NULL. The caller
 * frees `at`. */
lines places_list(const struct ledger *ledger, const struct hunks *hunks, struct slice slice);
