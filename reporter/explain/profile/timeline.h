/* The heap over the course of a window's highest entry, with the shares of the lines that hold most. */
#pragma once

#include "model/source_frame.h"

enum { TIMELINE_LINES = 8 };

struct timeline_point {
    int64_t bytes, net;             /* allocated so far, and held, since the entry began */
    int64_t shares[TIMELINE_LINES]; /* of net, for each of the timeline's lines; they may be negative */
};

struct timeline {
    VECTOR(struct timeline_point) points; /* at most 512; none unless the window has a history */
    size_t peak_point;                    /* the index of the point whose net is the window's peak */
    struct cursor lines[TIMELINE_LINES];  /* ordered by the most that each holds at any point */
    size_t line_count;
};

/* The run must have its source frames. */
struct timeline timeline_of(const struct run *run, const struct window *window);

/* For a comparison. Each share is a whole function's, and both sides follow the same functions, so that their
 * shares can be subtracted. A side's window may be NULL. */
void timelines_of_sides(const struct run *const side_runs[SIDES],
                        const struct window *const side_windows[SIDES], struct timeline timelines[SIDES]);

void timeline_free(struct timeline *timeline);
