/* A function that ends in a tail call has left the stack by the time that call allocates. Where only one
 * build makes the jump, the same allocations are the function's on one side, and a caller's on the other. */
#pragma once

#include "explain/blame/signed_sites.h"

/* Hands a function's entries beneath one line of a caller to that caller, where the other side has a line in
 * it with exactly their sum. Returns whether any entry moved, in which case the groups are stale. */
bool tail_calls_cancel(const struct signed_sites *sites, const function_groups *groups);
