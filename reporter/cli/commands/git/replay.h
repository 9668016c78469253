/* allocdiff git A..B: judges each first-parent commit of a range against its parent. */
#pragma once

#include "cli/commands/commands.h"
#include "cli/commands/git/workspace.h"

/* Sets the outcome's history and status. An interrupted replay has the commits that were done by then. */
FALLIBLE replay(struct workspace *workspace, const char *range, struct outcome *outcome);
