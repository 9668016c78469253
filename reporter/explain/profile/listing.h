/* One run, as `show` lists it: each window by process, by thread and by site, and what to fix first. */
#pragma once

#include "explain/profile/findings.h"
#include "model/explanation.h"
#include "model/verdict.h"

struct listed_window {
    const struct window *window;
    bool is_judged; /* a comparison would select it; the others overlap those that it would */
};

struct listing {
    const struct run *run;
    VECTOR(struct listed_window) windows;
    enum weight weight; /* what orders the sites */
    bool has_lifetimes; /* without them, there can be no findings */
    findings findings;
    strings notes;
    const char *source_root;
};

/* The run must have its source frames. */
FALLIBLE listing_new(struct run *run, const struct rules *rules, struct listing **listing);
