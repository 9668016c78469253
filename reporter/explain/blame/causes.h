/* The causes of a verdict: the places that explain its rows, each summed over all the windows that it moved.
 */
#pragma once

#include "model/explanation.h"
#include "model/verdict.h"

/* Sets the blame's `has_causes`. Causes explain the result, so they are of the windows that rose, or else of
 * those that improved, or else of any that moved. Under --gate waste, any other window keeps only the origins
 * that have new waste, and is listed for those. */
void causes_select(const struct verdict *verdict, const struct row *row, struct blame *blame);

/* Groups the origins of those windows. `blames` are by the index of the row. Returns NULL if there are none.
 */
const struct causes *causes_find(const struct verdict *verdict, const struct blame *const *blames);
