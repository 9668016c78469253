/* Finds the tests whose own bodies a diff edits. It reads the source text, so it needs no debug information.
 */
#pragma once

#include "load/merge/run.h"
#include "load/parse/hunks.h"

/* Sets `is_edited` for those of the run's tests. `hunks` may be NULL. */
void edited_mark_tests(const struct run *run, const struct hunks *hunks);
