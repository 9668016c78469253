/* Judges the change from one built tree to another. A branch, a step of --bisect and a commit of a range are
 * all judged here. */
#pragma once

#include "cli/commands/git/request.h"
#include "cli/commands/git/workspace.h"
#include "model/report.h"

/* Runs, compares, explains and gates. The dumps go to the folder of --keep, or else to a temporary one. */
FALLIBLE change_judge(struct workspace *workspace, const struct change_request *request,
                      struct report **report);
