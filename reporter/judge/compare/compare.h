/* Judges head against base. */
#pragma once

#include "model/verdict.h"

/* Each side has one run or more. */
FALLIBLE compare(const runs sides[SIDES], const struct rules *rules, struct verdict **verdict);

/* Compares repeats of one program with themselves, so that only what is unstable is notable. */
FALLIBLE compare_repeats(runs repeats, struct verdict **verdict);
