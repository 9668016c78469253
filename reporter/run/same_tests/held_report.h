/* Applies the rules for tests that a change edits to an explained report, and says what was held. */
#pragma once

#include "model/report.h"
#include "run/same_tests/held_runs.h"
#include "run/same_tests/test_changes.h"

/* Lists the rows that rose, and whose figures come from tests that head edits, renames or adds to. */
rows held_report_edited_rises(const struct report *report, const struct held_runs *plan,
                              const struct test_changes *changes);

/* Excuses those of the `edited` rows that have no cause in `code_hunks`, in a revised verdict. Then it lists
 * the tests that do more or that were not held. `left_out` are the added test files that the third tree did
 * not have. */
void held_report_revise(struct report *report, const struct held_runs *plan,
                        const struct test_changes *changes, const rows *edited,
                        const struct hunks *code_hunks, const strings *left_out);
