/* allocdiff git --bisect: finds the first commit that has a regression. */
#pragma once

#include "cli/commands/git/change.h"

/* `request` is the one that gave the report. Sets the report's first rise, and notes each commit that had to
 * be skipped. */
FALLIBLE bisect(struct workspace *workspace, const struct change_request *request, struct report *report);
