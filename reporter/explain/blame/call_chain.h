/* Finds the line, and the callers, that account for most of one function's change. Every line and caller that
 * it gives has a change of its own, of the same sign as the function's. */
#pragma once

#include "explain/blame/signed_sites.h"

/* An origin with its change, side, chain, lines, allocator, operation and rank. The entries' cursors are in
 * `function`, except that one side's may be in its callers, if only the other side has it. The entries are
 * left as they are. `shown` is set to the entry whose stack the chain is. */
struct origin *call_chain_find(const struct signed_sites *sites, const struct function *function,
                               struct site_range range, struct signed_site *shown);
