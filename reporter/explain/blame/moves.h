/* Sums a window's change per function, and takes out what has only moved. */
#pragma once

#include "explain/blame/signed_sites.h"

/* A group for each function, changed or not. Renamed functions are added to the blame's moves instead. */
function_groups moves_cancel(struct signed_sites *sites, struct blame *blame);
