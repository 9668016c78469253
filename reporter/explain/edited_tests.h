/* Tells from a window's stacks whether an edit to the tests, or one to other code, may have made it rise. It
 * reads no framework's macros, so a test that the project's own macro declares is like any other. */
#pragma once

#include "explain/blame/edits.h"

/* Whether head's stacks pass through a test function that `test_edits` changes, or through a file in which it
 * changes a table or a parameter list. With `added_only`, only files that head adds count. */
bool stacks_reach_edited_test(const struct blame *blame, struct edits *test_edits, bool added_only);

/* Whether a blame that was found with the whole diff has no cause in `code_edits`, the part of that diff
 * outside the tests. Without debug information that cannot be shown. */
bool causes_avoid_changes(const struct blame *blame, struct edits *code_edits, struct edits *test_edits);
