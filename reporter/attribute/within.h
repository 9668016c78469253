/* --within: narrows runs to what is allocated beneath a function. */
#pragma once

#include "attribute/steps.h"

/* Replaces each window's figures and sites with those of the stacks that pass through a function that the
 * glob matches. The runs must have their steps. Refuses a head that has no such stack, unless `may_vanish`.
 */
FALLIBLE within_narrow(const runs sides[SIDES], const struct naming *naming, const char *glob,
                       bool may_vanish);
