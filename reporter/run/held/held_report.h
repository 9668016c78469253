/* Applies the rules for tests that a change edits to an explained report, and says what was held. */
#pragma once

#include "model/report.h"
#include "run/held/held_runs.h"
#include "run/held/test_changes.h"

/* Replaces the report's verdict with a revised one, and adds notes. The report's `trees` must be set.
 * `lacks_added` tells that the third tree did not have the test files that head adds. */
void held_report_revise(struct report *report, const struct held_runs *plan,
                        const struct test_changes *changes, bool lacks_added);
