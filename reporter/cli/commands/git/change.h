/* Judges the change from one built tree to another. A branch, a step of --bisect and a commit of a range are
 * all judged here. */
#pragma once

#include "cli/commands/git/workspace.h"
#include "model/report.h"

struct change_request {
    const struct options *options; /* with the acceptances that apply to this change */
    const struct tree *trees[SIDES];
    const char *sources;     /* a folder that has head's files for as long as the report is in use */
    strings only;            /* under --tests, the only windows that matter; or empty */
    const char *reused_dump; /* under --tests, a first run of base that was recorded earlier; or NULL */
};

/* Runs, compares, explains and gates. The dumps go to the folder of --keep, or else to a temporary one. */
FALLIBLE change_judge(struct workspace *workspace, const struct change_request *request,
                      struct report **report);
