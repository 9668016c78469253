/* A window's sites, added up by the line of source that they are blamed on. */
#pragma once

#include "model/rules.h"
#include "model/source_frame.h"

struct usual_size {
    int64_t size, at_least; /* so many of the allocations had it */
};

/* All that is allocated at one line. */
struct listed_site {
    int64_t allocs, bytes;
    int64_t net;                 /* UNKNOWN without live stacks */
    int64_t peak;                /* held at the window's peak; UNKNOWN unless the window has a history */
    int64_t temporary, reallocs; /* UNKNOWN unless the run has lifetimes */
    int64_t weight;              /* the one of those figures that the lines are ordered by */
    int64_t smallest, largest;
    VECTOR(struct usual_size) sizes; /* most usual first */
    struct cursor cursor;            /* at the line, in the stack that has most of the weight */
    uint32_t stack;                  /* that stack */
    int64_t cursor_weight;           /* how much it has */
};

typedef VECTOR(struct listed_site) listed_sites;

/* A window's lines, with the most of `weight` first. The run must have its source frames. */
listed_sites sites_by_line(const struct run *run, const struct window *window, enum weight weight);
void sites_free(listed_sites *sites);

/* An error if the run did not record what `weight` counts. */
FALLIBLE sites_check_weight(const struct run *run, enum weight weight);

/* A line's figure for a weight, which may be UNKNOWN. */
int64_t site_weight(const struct listed_site *site, enum weight weight);

/* What the lines leave of the window's peak: blocks whose stack is not known. UNKNOWN without a history. */
int64_t sites_peak_rest(const struct window *window);

/* The sizes of a site's allocations. It must have some. */
struct size_summary site_sizes(const struct site *site, const struct site_group *group);
