/* The rules for the axes that are counted, and so exact. */
#pragma once

#include "model/verdict.h"

/* The repeats of one side on one axis, from least to most. */
struct samples {
    struct amount *at;
    size_t count;
    bool known;
};

/* The caller frees `at`. `repeats` may be NULL, which gives no samples. */
struct samples samples_of(const struct window *const *repeats, size_t count, enum axis axis);

/* Returns the median. With an even number of samples it is the lower of the middle two, so that it is a count
 * that some run really had. */
struct amount samples_median(const struct samples *samples);

/* Judges one axis. */
struct axis_result counts_judge(const struct samples sides[SIDES], enum axis axis, const struct rules *rules);
