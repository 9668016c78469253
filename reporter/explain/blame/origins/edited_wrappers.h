/* A wrapper is never blamed for what its callers ask. But an edit to the wrapper itself, such as a header for
 * each block, changes what all of them allocate, and is one change. */
#pragma once

#include "explain/blame/signed_sites.h"

/* Takes from the groups the lines that changed beneath such a wrapper, and adds a group for the wrapper. */
void edited_wrappers_regroup(const struct signed_sites *sites, function_groups *groups);
