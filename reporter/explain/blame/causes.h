/* The causes of a verdict: the places that explain its rows, each summed over all the windows that it moved.
 */
#pragma once

#include "model/explanation.h"
#include "model/verdict.h"

/* Whether the row is to be listed under some cause. Causes explain the result, so they are of the windows
 * that regressed, or else of those that improved, or else of any that moved. */
bool causes_explain(const struct verdict *verdict, const struct row *row, const struct blame *blame);

/* Groups the origins of those windows. `blames` are by the index of the row. Returns NULL if there are none.
 */
const struct causes *causes_find(const struct verdict *verdict, const struct blame *const *blames);
