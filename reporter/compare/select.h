/* Which windows are judged, and under what key. */
#pragma once

#include "compare/verdict.h"

/* Whether the filters, exclusions and categories let a window through. */
bool select_allows(const struct rules *rules, const struct window *window);

/* The same, and whether it is of the kind that is judged: named if any run has named windows, unless a filter
 * asks for it. */
bool select_judges(const struct rules *rules, const struct window *window, bool any_named);

/* An error if a filter or a category matches no window of any run, on either side. */
FALLIBLE select_check_patterns(const struct rules *rules, const runs sides[SIDES]);

/* Gives the verdict a row for each key, with its windows. Refuses one that cannot be judged. */
FALLIBLE select_rows(struct verdict *verdict);
