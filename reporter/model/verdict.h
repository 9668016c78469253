/* What a comparison finds. Comparing prints nothing, and a renderer decides nothing. */
#pragma once

#include "base/side.h"
#include "model/rules.h"
#include "model/run.h"

enum status {
    STATUS_NONE,
    STATUS_NEUTRAL,
    STATUS_IMPROVED,
    STATUS_UNSTABLE,
    STATUS_UNRELIABLE,
    STATUS_REGRESSED
};

/* The lowest and the highest amount among some repeats. */
struct range {
    struct amount low, high;
};

/* One axis of one window. */
struct axis_result {
    enum status status; /* NONE if a side has no figure; never REGRESSED on an axis that is not gated */
    bool worth_a_look;  /* it rose, but not so as to fail */
    struct amount amounts[SIDES]; /* medians; a total may be UNKNOWN */
    const struct range *ranges;   /* for each side, if repeats disagreed */
};

struct row {
    const char *key;
    struct name name; /* head's, if it has one */
    enum { MATCHED, ADDED, REMOVED } presence;
    bool is_process;
    bool is_tool;   /* under `git`, a program such as make that uses nothing from the trees; it cannot fail */
    bool regressed; /* and was not accepted */
    bool accepted;
    bool has_failing_waste; /* under --gate waste; it may have that without any rise, as a new test does */
    bool is_excused;        /* its rise is not the doing of the code under test; see `why` */
    bool is_time_undecided; /* it looks slower, and more rounds could prove that */
    const struct window **repeats[SIDES]; /* one for each run, or NULL */
    const struct figures *figures[SIDES]; /* of the median run, or NULL */
    struct axis_result axes[AXES];
    float time_noise, time_limit; /* percent */
    int64_t budget_ops;           /* the ops that its limits were written for, or 0 */
    const char *why;              /* from the budget, or why the row is excused */
    uint32_t index; /* unique among the rows, and below their number; later stages file their results by it */
};

typedef VECTOR(struct row *) rows;

struct verdict {
    const struct rules *rules;
    enum { RESULT_NEUTRAL, RESULT_IMPROVED, RESULT_REGRESSED } result;
    rows rows; /* worst first */
    runs runs[SIDES];
    const char *budget;      /* its path, if that is the base */
    strings budget_patterns; /* of all that budget's entries */
    const char *time_reason; /* why time is not judged, or NULL */
    bool cross_machine;
    strings rebuilt; /* the shared libraries whose build IDs differ */
    strings notes;

    struct {
        size_t matched, regressed, improved, unstable, accepted, added, removed;
    } counts;
};

PRINTF_LIKE(2) void verdict_note(struct verdict *verdict, const char *format, ...);

/* Returns one status for the axes of allocations and bytes together. */
enum status row_alloc_status(const struct row *row);

bool row_has_status(const struct row *row, enum status status);
bool row_is_unstable(const struct row *row);
bool row_is_worth_a_look(const struct row *row);

/* Returns whether a report has anything to say about the row. */
bool row_is_notable(const struct row *row);

/* These return base, and head minus base, for as many operations as head ran; or 0 if either is unknown. */
long double row_base(const struct row *row, enum axis axis);
long double row_change(const struct row *row, enum axis axis);

/* Returns head minus base per operation, or 0 if either is unknown. */
long double axis_result_change(const struct axis_result *axis_result);
