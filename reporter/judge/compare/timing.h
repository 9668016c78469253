/* The rules for time, which is judged against its own noise. */
#pragma once

#include "judge/compare/counts.h"

enum { TIME_MIN_SAMPLES = 3 };

/* Sets the verdict's `time_reason` and `cross_machine`. */
void timing_assess(struct verdict *verdict);

/* Sets the row's finding for time, and its noise and limit. */
void timing_judge(const struct verdict *verdict, const struct samples sides[SIDES], struct row *row);
