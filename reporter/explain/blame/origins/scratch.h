/* A block is scratch if it is freed before the function that is blamed for it returns. For a cause that
 * function is the edited one, which may only call the helper that allocates, as with a string buffer in C. */
#pragma once

#include "explain/blame/signed_sites.h"

/* Adds waste entries for one side's blocks that are scratch to their suspect. The suspects must have been
 * found. */
void scratch_add(struct signed_sites *sites, enum side side, const struct window *window);
