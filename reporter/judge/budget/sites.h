/* NAME.sites.json, which keeps each function's figures beside a budget, so that a failure can say what grew.
 * The limits hold without it, so any problem with it is only a note. See countalloc-budget(5). */
#pragma once

#include "load/budget.h"
#include "load/frames/source_frames.h"
#include "model/verdict.h"

/* The file as a run whose stacks are each one frame deep. */
struct kept_sites {
    struct run run;
    struct map windows;
};

/* The file beside the verdict's budget. NULL if there is none that can be read, or the run has no stacks. */
const struct kept_sites *sites_read(const struct verdict *verdict, struct function_table *function_table,
                                    strings *notes);

/* The same, from text. */
FALLIBLE sites_parse(const char *path, const char *text, size_t length, struct function_table *function_table,
                     const struct kept_sites **kept);

/* NULL if the file has no such window. */
const struct window *kept_sites_window(const struct kept_sites *kept, const struct name *name);

/* Records the windows that are within the budget, and keeps what the file has for the others that the budget
 * still covers. */
void sites_update(const struct budget *budget, const struct verdict *verdict, strings *notes);
