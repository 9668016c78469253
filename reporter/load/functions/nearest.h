/* The names that a user may have meant. */
#pragma once

#include "model/run.h"

struct nearest {
    strings names;        /* at most three, the nearest first */
    const char *stripped; /* the name of the run's program, if it has no symbols; or NULL */
};

/* Searches the symbols of the run's own modules for names that are like `glob`, but that it does not match.
 */
struct nearest nearest_find(const struct run *run, bool just_ran, const char *glob);
