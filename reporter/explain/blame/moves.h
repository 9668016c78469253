/* Sums a window's change per function, and takes out what has only moved. */
#pragma once

#include "explain/blame/signed_sites.h"

/* Returns a group for each function, in the scratch arena. A function that was only renamed has no change,
 * and is added to the blame's moves. */
function_groups moves_cancel(struct signed_sites *sites, struct blame *blame);
