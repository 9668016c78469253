/* The reasons why a run that was loaded cannot be judged at all. */
#pragma once

#include "model/run.h"

/* Returns an error if a command that was run failed, other than with the status `expected`. */
FALLIBLE run_check_status(const struct run *run, int64_t expected);

/* Returns an error if no window at all can be judged. */
FALLIBLE run_check_measured(const struct run *run);

/* Returns an error if a function or pool was asked for and not measured, unless one of `excludes` matches
 * fn:GLOB. */
FALLIBLE run_check_functions(const struct run *run, const strings *excludes);

/* Returns an error that names the window and its problem. */
struct error *run_window_error(const struct run *run, const struct window *window);
