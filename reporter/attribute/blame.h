/* Who is responsible for a window's change. The verdict never depends on any of this. */
#pragma once

#include "attribute/steps.h"
#include "compare/verdict.h"
#include "read/hunks.h"

/* Head less base, with base scaled to head's ops, and all times base's ops so that it stays whole. */
struct change {
    wide allocs, bytes, net;
};

struct culprit {
    struct change change;
    enum side side;                    /* whose build the steps are from */
    VECTOR(const struct step *) chain; /* the function itself, then its callers, each once */
    const struct step *changed_step;   /* the innermost that lies in a hunk, or NULL */
    const struct changed_line *changed_line;
};

/* Allocations that are the same on both sides but for the function's name. */
struct move {
    const struct function *from, *to;
    struct change change;
};

/* A function whose counts differ between repeats of one side. */
struct waver {
    const struct function *function;
    enum side side;
    int64_t low[2], high[2]; /* allocs and bytes */
};

struct blame {
    int64_t scale; /* what a change is to be divided by */
    bool has_net;
    bool is_whole; /* there is no base: the culprits are all that the window allocates */
    struct change total;
    VECTOR(struct culprit) culprits; /* largest first; with the rest, they sum to the total */
    VECTOR(struct move) moves;
    VECTOR(struct waver) wavers;
    struct flame *flame; /* see attribute/flame.h; only if it was asked for */
};

struct inquiry {
    struct naming *naming;
    const struct hunks *hunks; /* or NULL */
    bool wants_flames;
};

/* Gives each row of the verdict a blame, from runs with stacks: the verdict's own, or others of the same
 * programs. Does nothing if a side has no stacks. */
void blame_verdict(struct verdict *verdict, const runs sides[SIDES], const struct inquiry *inquiry);

/* What the first `shown` culprits leave unexplained. */
struct change blame_rest(const struct blame *blame, size_t shown);

static inline bool change_is_zero(struct change change)
{
    return change.allocs == 0 && change.bytes == 0 && change.net == 0;
}

static inline struct change change_sum(struct change a, struct change b)
{
    return (struct change){a.allocs + b.allocs, a.bytes + b.bytes, a.net + b.net};
}

static inline struct change change_negated(struct change change)
{
    return (struct change){-change.allocs, -change.bytes, -change.net};
}

static inline long double blame_value(const struct blame *blame, wide part)
{
    return (long double)part / (long double)blame->scale;
}
