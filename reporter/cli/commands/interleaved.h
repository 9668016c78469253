/* What `ab` and `git` share: they run two sides in turns, judge them, and explain whatever moved. */
#pragma once

#include "cli/commands/stages.h"
#include "run/record/ab_session.h"

/* Sets up a session as the flags describe it. The caller fills in its two sides. */
FALLIBLE interleaved_plan(const struct options *options, const struct recorder *recorder,
                          struct ab_session *session);

/* Runs, judges and explains. `hunks` takes the place of --changed if it is not NULL. */
FALLIBLE interleaved_compare(const struct options *options, struct recorder *recorder,
                             const struct ab_session *session, const struct hunks *hunks,
                             struct report **report);
