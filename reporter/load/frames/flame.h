/* The windows whose stacks a flame graph is drawn from. */
#pragma once

#include "load/frames/source_frames.h"

struct flame {
    const struct run *runs[SIDES];
    const struct window *windows[SIDES];
};

static inline void flame_add(struct flame *flame, enum side side, const struct run *run,
                             const struct window *window)
{
    flame->runs[side] = run;
    flame->windows[side] = window;
}
