/* The settings that say which windows are judged, and how. */
#pragma once

#include "model/axis.h"

enum job_kind { JOB_DEFAULT, JOB_DRY, JOB_SHORT, JOB_MEASURED };

/* What sites are ordered and drawn by. */
enum weight { WEIGHT_ALLOCS, WEIGHT_BYTES, WEIGHT_NET, WEIGHT_PEAK, WEIGHT_TEMPORARY, WEIGHTS };

/* How to select and judge. */
struct rules {
    strings filters, excludes, categories, accepts;
    bool by_method;
    bool gates[AXES];
    bool gates_chosen;                      /* by --gate, not by default */
    double alloc_threshold, time_threshold; /* percent */
    enum job_kind job_kind;
    int64_t expected_exit;
    bool allow_same_build, strict;
    const char *within; /* the function to which the figures were narrowed, or NULL */
    strings withouts;   /* the functions whose allocations are left out */
    enum weight weight;
    bool weight_chosen; /* by --weight, not by default */
};
