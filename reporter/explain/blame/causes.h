/* The causes of a verdict: the places that explain its rows, each summed over all the windows that it moved.
 */
#pragma once

#include "explain/blame/deltas.h"
#include "judge/compare/verdict.h"

/* Head less base, with base scaled to head's ops. */
struct cause_amounts {
    long double allocs, bytes, net, peak;
};

struct cause_window {
    const struct row *row;
    struct cause_amounts amounts;
    long double size; /* on the cause's axis, without its sign */
    const struct origin *origin;
};

struct cause {
    const struct origin *origin; /* the function, the line and the callers, from the window that moved most */
    struct cause_amounts amounts;
    bool has_other_functions; /* it is a declaration, and functions besides the origin's allocate by it */
    bool has_net, has_peak;   /* whether those amounts were measured */
    bool explains[SITE_AXES]; /* the axes that it moved, of those that explain its windows */
    enum axis axis;           /* the one on which it matters most */
    VECTOR(struct cause_window) windows; /* largest first */
};

/* A report names this many windows under a cause. Where more have moved, or several tests have, it folds them
 * all. */
enum { CAUSE_WINDOWS_NAMED = 3 };

struct causes {
    VECTOR(struct cause) list; /* largest first */
    size_t window_count;       /* of the windows that are under some cause */
    bool leads; /* a report starts with them: several windows regressed, or they say more than the rows do */
};

/* Whether the row is under some cause. Causes explain the result, so they are of the windows that regressed,
 * or else of those that improved, or else of any that moved. */
bool causes_explain(const struct verdict *verdict, const struct row *row);

/* Groups the origins of those windows. NULL if there are none. */
const struct causes *causes_find(const struct verdict *verdict);

/* Whether the causes stand for the row's own list of functions. */
bool causes_fold(const struct verdict *verdict, const struct row *row);

struct cause_amounts cause_amounts_of(const struct blame *blame, struct change change);
long double cause_amount(const struct cause_amounts *amounts, enum axis axis);
