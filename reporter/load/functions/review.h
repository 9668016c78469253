/* Judges what came of each glob of --function and --pool in a run. */
#pragma once

#include "model/run.h"

/* Adds the run's notes, `failed_requests` and `hook_requests`. It reads the modules' files, for inlined
 * copies and for the names to offer; `just_ran` says that they cannot have been rebuilt. Returns the
 * requests, summed over the run's dumps. */
hook_request_list functions_review(struct run *run, bool just_ran);
