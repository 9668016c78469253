/* Holds the tests fixed under `allocdiff git --tests`: it compares base with a third tree, which is head with
 * base's test files. */
#pragma once

#include "cli/commands/git/request.h"
#include "cli/commands/git/workspace.h"
#include "model/report.h"

/* Takes the place of interleaved_compare. The session has the sides of base and head. The report's diff
 * leaves out the changes to the tests. */
FALLIBLE same_tests_compare(struct workspace *workspace, const struct change_request *request,
                            const struct ab_session *session, struct report **report);
