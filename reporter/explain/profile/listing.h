/* One run, as `show` lists it: each window by process, by thread and by site, and what to fix first. */
#pragma once

#include "explain/profile/findings.h"
#include "model/explanation.h"
#include "model/verdict.h"

struct listed_window {
    const struct window *window;
    bool is_judged; /* a comparison would select it; the others overlap those that it would */
};

typedef VECTOR(struct listed_window) listed_windows;

struct listing {
    const struct run *run;
    listed_windows windows;
    windows selected; /* those of them that were measured and are judged; if none is judged, all that were
                         measured */
    /* The sum of the selected windows, with nested ones counted once if there are stacks. It has allocs,
     * bytes and net, over 1 op. NULL if fewer than two are selected. */
    const struct window *total;
    enum weight weight; /* what orders the sites */
    bool has_lifetimes; /* see run_has_lifetimes */
    bool has_waste;     /* without it, there are no findings */
    findings findings;
    strings notes;
    const char *source_root;
};

/* The run must have its source frames. */
FALLIBLE listing_new(struct run *run, const struct rules *rules, struct listing **listing);
