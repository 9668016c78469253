/* Says what became of each value of --accept and each Allocdiff-Accept line. */
#pragma once

#include "judge/gate/shares.h"

/* Adds each acceptance to the decision's `used`, or else adds a note on why it accepted nothing. */
void accept_notes_add(struct decision *decision, const struct rise_table *table);
