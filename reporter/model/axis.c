/* Names the axes, and picks each one's figure out of a window. */
#include "model/axis.h"

const char *const axis_names[AXES] = {"allocs", "bytes", "net", "peak", "mapped", "time"};

struct amount axis_amount(const struct figures *figures, enum axis axis)
{
    const int64_t totals[AXES] = {figures->allocs, figures->bytes,  figures->net,
                                  figures->peak,   figures->mapped, figures->ns};
    return (struct amount){totals[axis], axis == AXIS_PEAK ? 1 : figures->ops};
}

struct figures figures_unknown(int64_t ops)
{
    return (struct figures){ops,     UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                            UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 0,       0};
}
