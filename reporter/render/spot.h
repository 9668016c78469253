/* The one line of head at which a code review tool should show a cause. */
#pragma once

#include "model/report.h"

/* A line of head, or no place at all. */
struct spot {
    const char *file; /* or NULL */
    int64_t line;
};

/* An edited line is preferred, since GitHub shows an annotation beside the diff only near a change. The path
 * is within the repository, if the file is. */
struct spot spot_as_built(const struct report *report, const struct origin *origin);
