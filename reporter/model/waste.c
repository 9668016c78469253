/* Names the kinds of waste, and adds amounts up. */
#include "model/waste.h"

const char *const waste_kind_names[WASTE_KINDS] = {"leak",   "unused",  "duplicate", "movable", "repeated",
                                                   "growth", "scratch", "oversized", "pool"};

void waste_add(struct waste *sum, const struct waste *more)
{
    const struct waste *larger = more->blocks > sum->blocks ? more : sum;
    *sum = (struct waste){more->kind,
                          larger->stack,
                          larger->original,
                          sum->blocks + more->blocks,
                          sum->allocs + more->allocs,
                          sum->bytes + more->bytes,
                          more->size > sum->size ? more->size : sum->size};
}
