/* Splits the rise of each window among functions, and finds the functions whose rise is accepted. */
#pragma once

#include "model/decision.h"

/* What one function adds to one window. The part that no cause explains belongs to "(the rest)". */
struct share {
    struct function_rise *rise;
    long double amounts[SITE_AXES];    /* never negative */
    const struct cause_window *causal; /* which has the new waste; NULL for the rest */
};

typedef VECTOR(struct share) shares;

struct rise_table {
    shares *by_row; /* by the index of the row; empty for a row that cannot fail, or that has no causes */
    VECTOR(struct function_rise *) rises; /* in the order of the causes */
    struct map by_function;
    struct map by_plain_name; /* as accept lines spell the functions */
};

struct rise_table shares_find(const struct verdict *verdict, const struct explanation *explanation);

/* The sum of the shares that are accepted. */
long double shares_accepted(const shares *list, enum axis axis);

/* How far the change of an unstable window may be off: the widths of its two ranges. It is 0 for a steady
 * window. */
long double shares_noise(const struct row *row, enum axis axis);
