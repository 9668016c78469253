/* Applies --filter, --exclude and --categories. */
#pragma once

#include "base/side.h"
#include "model/rules.h"
#include "model/run.h"

/* Whether the filters, exclusions and categories let a window through. */
bool select_allows(const struct rules *rules, const struct window *window);

/* Returns whether a window is allowed, and is also of the kind that is judged. If any run has named windows,
 * a process window is judged only when a filter asks for it. */
bool select_judges(const struct rules *rules, const struct window *window, bool any_named);

/* Whether a process matters to the verdict: no rule leaves it out, or it has a named window that is selected.
 */
bool select_needs_image(const struct rules *rules, const struct image *image);

/* The same for the window of a process that was not measured, whose named windows therefore cannot be known.
 */
bool select_needs_unmeasured(const struct rules *rules, const struct window *process);

/* Returns an error if a filter or a category matches no window of any run, on either side. */
FALLIBLE select_check_patterns(const struct rules *rules, const runs sides[SIDES]);
