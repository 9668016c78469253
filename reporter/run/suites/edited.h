/* Finds the tests whose own bodies a diff edits. It reads the source text, so it needs no debug information.
 */
#pragma once

#include "model/hunks.h"
#include "model/run.h"

/* Sets `is_edited` for those of the run's tests. `hunks` may be NULL. */
void edited_mark_tests(const struct run *run, const struct hunks *hunks);
