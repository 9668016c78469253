/* allocdiff git --bisect: finds the first commit at which a regression is there. */
#pragma once

#include "cli/commands/interleaved.h"

struct bisection {
    const struct options *options;
    struct recorder *recorder;
    const struct ab_session *session; /* that gave the verdict. Its base is compared with each commit */
    const char *repository, *commits[SIDES];
    bool is_dirty; /* head has changes that are not committed */

    /* Builds a commit that is checked out as the head of a session. */
    FALLIBLE(*build)
    (const struct options *options, const struct ab_side *ab_side, enum side side, const char *commit);
};

/* Sets the report's first rise, and notes each commit that had to be skipped. */
FALLIBLE bisect(const struct bisection *bisection, struct report *report);
