/* The rules for the windows of tests that failed, were stopped or could not be measured. */
#pragma once

#include "model/verdict.h"

/* An error if the run was stopped, or has tests that could not be measured and that the rules select. A test
 * that failed is no error here. */
FALLIBLE tests_check_run(const struct run *run, const struct rules *rules);

/* An error that names the tests which failed, unless the rules leave them out. */
FALLIBLE tests_check_passed(const struct run *run, const struct rules *rules);

/* An error if a test or the command fails on head, unless that test fails on base too. A failure on base is a
 * note, or an error under --strict. A missing shard is an error. */
FALLIBLE tests_check_sides(struct verdict *verdict);

/* The keys, as they are paired, of the tests that fail on base and so are not judged. */
struct map tests_failing_on_base(const struct verdict *verdict);
