/* The copies of functions that the compiler inlined, which no hook can see. */
#pragma once

#include "model/run.h"

/* Fills in `inlined` for each of the requests, from the debug information of the run's own modules. */
void inlined_find(const struct run *run, bool just_ran, const hook_request_list *requests);
