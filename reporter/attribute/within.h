/* --within: narrows runs to what is allocated beneath a function. */
#pragma once

#include "attribute/steps.h"
#include "compare/verdict.h"

/* Replaces each window's figures and sites with those of the stacks that pass through the rules' function.
 * The runs must have their steps. Refuses a head that has no such stack, unless the rules accept every window
 * that loses one. */
FALLIBLE within_narrow(const runs sides[SIDES], const struct naming *naming, const struct rules *rules);
