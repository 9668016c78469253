/* Finds the line, and the callers, that account for most of one function's change. Every line and caller that
 * it gives has a change of its own, of the same sign as the function's. */
#pragma once

#include "explain/blame/signed_sites.h"

/* Returns an origin with its change, side, chain, lines, allocator, operation and rank filled in, and sets
 * `shown` to the entry whose stack the chain is. The entries' cursors must be in `function`; on a side that
 * lacks the function they may be in its callers. The entries are not modified. */
struct origin *call_chain_find(const struct signed_sites *sites, const struct function *function,
                               struct site_range range, struct signed_site *shown);
