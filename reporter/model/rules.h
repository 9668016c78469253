/* The settings that say which windows are judged, and how. */
#pragma once

#include "model/axis.h"

enum job_kind { JOB_DEFAULT, JOB_DRY, JOB_SHORT, JOB_MEASURED };

/* What sites are ordered and drawn by. */
enum weight { WEIGHT_ALLOCS, WEIGHT_BYTES, WEIGHT_NET, WEIGHT_PEAK, WEIGHT_TEMPORARY, WEIGHTS };

#define ACCEPT_TRAILER "Allocdiff-Accept:"

/* One value of --accept, or one Allocdiff-Accept line. It is a glob of windows, or else a function with the
 * amounts by which it may rise, as in "parse +4 allocs +18 B". */
struct acceptance {
    const char *text;
    const char *commit;   /* whose message has it; NULL for --accept */
    const char *function; /* NULL for a glob */
    int64_t amounts[COUNTED_AXES];
};

/* How to select and judge. */
struct rules {
    strings filters, excludes, categories;
    VECTOR(struct acceptance) acceptances;
    strings accepts; /* the globs among those */
    bool by_method;
    bool gates[AXES];       /* the axes on which a window can regress */
    bool named_gates[AXES]; /* those that --gate names, which must have been measured */
    bool gates_chosen;      /* --gate was given */
    /* Under --gate waste, every rise first counts as a regression, so that it is explained. judge/gate then
     * decides which rises fail. */
    bool gates_waste;
    double
        total_threshold; /* under --gate waste, the percentage by which all the windows together may rise */
    double alloc_threshold, time_threshold; /* percent */
    enum job_kind job_kind;
    int64_t expected_exit;
    bool allow_same_build, strict;
    const char *within; /* the function to which the figures were narrowed, or NULL */
    strings withouts;   /* the functions whose allocations are left out */
    enum weight weight;
    bool weight_chosen; /* by --weight, not by default */
};

/* `commit` is the one whose message has the text, or NULL for --accept. The text may start with the
 * trailer's name, as a line that is pasted whole does. */
void rules_add_acceptance(struct rules *rules, const char *text, const char *commit);

/* The units of amounts, as reports write them and acceptances spell them: "allocs", "B", "B held". */
extern const char *const axis_units[COUNTED_AXES];
