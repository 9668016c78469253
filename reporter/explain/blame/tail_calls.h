/* Cancels the effect of tail-call optimisation. A function that ends in a tail call is no longer on the stack
 * when that call allocates. If only one build optimises it, the same allocations belong to the function on
 * one side and to its caller on the other. */
#pragma once

#include "explain/blame/signed_sites.h"

/* Moves a function's entries to its caller, if on the other side one line of that caller has exactly their
 * sum. Returns whether any entry moved, in which case the groups must be rebuilt. */
bool tail_calls_cancel(const struct signed_sites *sites, const function_groups *groups);
