/* Finds the waste that is new in a change, and from that the kind of a cause. */
#pragma once

#include "explain/blame/origins/parts.h"

/* Adds the part's waste, head's minus base's, to `sums`, which has an element for each kind. */
void kinds_add_part(struct new_waste *sums, const struct signed_sites *sites, const struct part *part);

/* Limits the sums to the origin's rise. Returns a copy of them, or NULL if no new waste is left. */
const struct new_waste *kinds_within_rise(const struct new_waste *sums, const struct blame *blame,
                                          const struct origin *origin);

void new_waste_add(struct new_waste *sum, const struct new_waste *more);

/* A leak if there is one; or else the largest kind of waste, if waste is at least half of the rise. */
enum cause_kind kind_of_rise(const struct cause *cause);
