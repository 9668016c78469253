/* The axes on which a window can be judged. */
#pragma once

#include "model/dump.h"

enum axis {
    AXIS_ALLOCS,
    AXIS_BYTES,
    AXIS_NET,
    AXIS_PEAK,
    AXIS_MAPPED,
    AXIS_TIME,
    AXES,
    COUNTED_AXES = AXIS_TIME
};

/* The axes' names, as --gate and budgets spell them. */
extern const char *const axis_names[AXES];

/* A window's figure on an axis, over its ops. A peak is never divided, so its ops are 1. */
struct amount axis_amount(const struct figures *figures, enum axis axis);

/* Figures that are all UNKNOWN. */
struct figures figures_unknown(int64_t ops);
