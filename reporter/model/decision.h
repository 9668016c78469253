/* What the gate decides once a verdict is explained: which causes fail, and which are accepted. */
#pragma once

#include "model/explanation.h"

/* The name under which a rise is accepted that is left over in a window with causes. */
#define REST_NAME "(the rest)"

/* The rise of one function, summed over the windows in which it rose. An accept line is about one of these.
 */
struct function_rise {
    const char *function;
    int64_t amounts[SITE_AXES];           /* zero on an axis that is not gated */
    long double noise[SITE_AXES];         /* by which unstable windows may exceed an accepted amount */
    const struct acceptance *accepted_by; /* or NULL */
    bool fails;
    const char *accept_value; /* such as "parse +4 allocs +18 B" */
};

/* The sums over the judged windows. Base is scaled to head's ops. */
struct totals {
    long double base[SITE_AXES], change[SITE_AXES];
};

struct decision {
    const struct verdict *verdict; /* the revised one */
    struct map rises;              /* struct function_rise, by function */

    struct totals totals;
    bool total_fails[SITE_AXES]; /* under --gate waste */
    const struct row *worst;     /* the window that rose most, or NULL if none rose */

    bool has_evidence;           /* every window that rose was searched for waste */
    bool has_waste[WASTE_KINDS]; /* the kinds of new waste that were found, other than in accepted causes */

    VECTOR(const struct acceptance *) used; /* those that accepted something */
    strings accept_values; /* what would accept each failure: first the causes, then windows that have none */
    size_t failing_causes; /* how many of those are causes */
    strings notes;
};

/* The rise that a cause is part of, or NULL if it is a fall. `decision` may be NULL. */
static inline const struct function_rise *decision_rise(const struct decision *decision,
                                                        const struct cause *cause)
{
    return decision ? map_get(&decision->rises, cause->name) : NULL;
}
