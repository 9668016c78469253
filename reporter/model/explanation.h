/* The result of attribution: a window's change, split among the functions that made it. */
#pragma once

#include "model/source_frame.h"
#include "model/verdict.h"
#include "model/waste.h"

/* Head minus base, with base scaled to head's ops. To keep them integers, the figures are multiplied by
 * base's ops, which blame_value undoes. A peak is not scaled to head's ops, but is multiplied like the
 * others. */
struct change {
    int128 allocs, bytes, net, peak;
    int128 leaked; /* bytes that nothing points to at exit; zero without --stacks=waste */
};

/* The axes that a site has figures for. */
enum { SITE_AXES = AXIS_PEAK + 1 };
#define EACH_SITE_AXIS(axis) for (enum axis axis = AXIS_ALLOCS; (axis) <= AXIS_PEAK; (axis)++)

/* The sort key of a change within its window. Changes in the same direction as the window's come first. */
struct rank {
    long double
        towards; /* the sum of its shares of the explained axes; negative if it is against the window's */
    long double size; /* the sum of its absolute shares of all the axes */
};

int rank_order(struct rank a, struct rank b);

/* One line of a function, and what it alone changed by. */
struct line_delta {
    const struct source_frame *source;
    enum side side;
    struct change change;
};

typedef VECTOR(struct line_delta) line_deltas;
typedef VECTOR(const struct source_frame *) call_chain;

/* A line that the diff touches. */
struct edit {
    const char *path; /* within the repository */
    int64_t line;
    const char *text;     /* or NULL, for a type whose size changed where there is no diff */
    enum side side;       /* base if the line was removed */
    const char *name;     /* of the function, type or constant that it lies in; or NULL */
    int64_t sizes[SIDES]; /* of that type, if its size explains the change; or else zeros */
};

/* How much more waste of one kind head has than base. It is never negative. Except for a leak, it is at most
 * the rise in allocations and bytes, so blocks that only changed from one kind to another are not new waste.
 */
struct new_waste {
    long double allocs, bytes;           /* what the cure would save; for a leak, what is lost */
    const struct waste *example;         /* the largest finding that is part of it; NULL if there is none */
    const struct source_frame *original; /* for a copy, where the example's original was allocated; or NULL */
};

/* Whether the diff touches a place's function, or its very line. */
enum mark { MARK_NONE, MARK_FUNCTION, MARK_LINE };

/* The place that a reviewer should read to understand some of a window's change. With a diff, it is the
 * edited function that the stacks pass through. Otherwise it is the function that allocates. */
struct origin {
    struct change change;
    enum side side;   /* whose build the source frames are from */
    call_chain chain; /* the place itself, then its callers, each once */
    enum mark mark;
    const struct edit *edit; /* the edited line of the function that bears most on the change; or NULL */
    const struct edit *declaration; /* a changed type, constant or macro that the function uses; or NULL */
    const struct source_frame *allocator; /* the function that allocates, if that is another; or NULL */
    enum side allocator_side;
    const char *operation;         /* see load/frames/operation.h; or NULL */
    line_deltas lines;             /* those that moved the same way, largest first */
    const struct new_waste *waste; /* one for each kind, or NULL if there is no new waste */
    struct rank rank;
};

/* The change in what one function allocates itself. */
struct function_delta {
    struct change change;
    enum side side;              /* whose build the source frames are from */
    call_chain chain;            /* the function itself, then its callers, each once */
    line_deltas lines;           /* those that moved the same way, largest first */
    const char *operation;       /* see load/frames/operation.h; or NULL */
    const struct origin *origin; /* of most of the change */
    struct rank rank;
};

/* Allocations that are the same on both sides but for the function's name. */
struct move {
    const struct function *from, *to;
    struct change change;
};

/* A function whose counts differ between repeats of one side. */
struct varying_function {
    const struct function *function;
    enum side side;
    int64_t low[2], high[2]; /* allocs and bytes */
};

/* The explanation of one window. */
struct blame {
    int64_t scale; /* what a change is to be divided by */
    bool has_net, has_peak;
    bool has_waste;           /* each side that has the window was recorded with --stacks=waste */
    bool is_whole;            /* there is no base: the deltas are all that the window allocates */
    bool explains[SITE_AXES]; /* the axes whose movement the rows are ranked by */
    bool fell_unjudged;       /* the bytes held or the peak fell, on an axis that is not gated */
    bool has_causes;          /* the window is listed under some cause */
    struct change total;
    VECTOR(struct function_delta) deltas; /* largest first; with the rest, they sum to the total */
    VECTOR(struct origin *) origins;      /* the window's causes, largest first */
    VECTOR(struct move) moves;
    VECTOR(struct varying_function) varying;
    const struct run *runs[SIDES]; /* the runs that had the stacks; NULL for a side that has none */
    const struct window *windows[SIDES];
};

/* Head minus base, with base scaled to head's ops. */
struct cause_amounts {
    long double allocs, bytes, net, peak;
};

/* A cause's part in one window. */
struct cause_window {
    const struct row *row;
    const struct blame *blame;
    struct cause_amounts amounts;
    struct new_waste waste[WASTE_KINDS];
    long double size; /* on the cause's axis, without its sign */
    const struct origin *origin;
};

/* The values below CAUSE_LARGER are those of enum waste_kind. */
enum cause_kind {
    CAUSE_LARGER = WASTE_KINDS, /* as many blocks, but bigger */
    CAUSE_MORE,                 /* more blocks, or blocks that are held for longer */
    CAUSE_FALL                  /* it explains an improvement */
};

/* One function or declaration, with all the change that is put down to it. */
struct cause {
    const char
        *name; /* the origin's function, which is how an accept line names it; two causes may share one */
    enum cause_kind kind;
    const struct origin *origin; /* the function, the line and the callers, from the window that moved most */
    struct cause_amounts amounts;
    struct new_waste waste[WASTE_KINDS]; /* summed over the windows */
    bool has_other_functions; /* it is a declaration, and functions besides the origin's allocate by it */
    bool has_net, has_peak;   /* whether those amounts were measured */
    bool explains[SITE_AXES]; /* the axes that it moved, of those that explain its windows */
    enum axis axis;           /* the one on which it matters most */
    VECTOR(struct cause_window) windows; /* largest first */
};

/* A report names this many windows under a cause. If more windows changed, or several tests did, it leaves
 * out their own lists of functions. */
enum { CAUSE_WINDOWS_NAMED = 3 };

struct causes {
    VECTOR(struct cause) list; /* largest first */
    size_t window_count;       /* of the windows that are under some cause */
    struct cause_amounts rest; /* the change of those windows that both sides have, minus their causes */
    bool leads; /* a report starts with them: several windows regressed, or they say more than the rows do */
};

/* What attribution finds for one verdict. A zeroed one explains nothing, as when there are no stacks. */
struct explanation {
    const struct blame **blames; /* by the index of the row; see explanation_blame */
    const struct causes *causes; /* or NULL */
    strings notes;
};

/* Returns NULL if the row's window has no stacks. */
const struct blame *explanation_blame(const struct explanation *explanation, const struct row *row);

struct cause_amounts cause_amounts_of(const struct blame *blame, struct change change);
void cause_amounts_add(struct cause_amounts *sum, struct cause_amounts more);
long double cause_amount(const struct cause_amounts *amounts, enum axis axis);

/* Such as "duplicate" or "larger". Returns NULL for CAUSE_FALL. */
const char *cause_kind_name(enum cause_kind kind);

/* The new waste of the cause's own kind, or NULL if that is no kind of waste. */
const struct new_waste *cause_waste(const struct cause *cause);

/* The line of the diff that the origin is put down to, or NULL if it does not lie in changed code. */
const struct edit *origin_changed_line(const struct origin *origin);

/* The window's change minus that of its origins. */
struct change blame_without_origins(const struct blame *blame);

/* What the first `shown` deltas leave unexplained. */
struct change blame_rest(const struct blame *blame, size_t shown);

/* Whether a change is a rise on some axis on which the window rose. The peak counts only if it is explained.
 */
bool blame_is_rise(const struct blame *blame, struct change change);

/* A change on one axis, signed so that the window's own direction is positive. Zero if the axis is not
 * explained. */
long double blame_towards(const struct blame *blame, struct change change, enum axis axis);

static inline int128 change_on(struct change change, enum axis axis)
{
    return axis == AXIS_ALLOCS  ? change.allocs
           : axis == AXIS_BYTES ? change.bytes
           : axis == AXIS_NET   ? change.net
                                : change.peak;
}

/* A function's share of the peak also changes when other code moves the peak to another moment. */
static inline bool change_is_zero_but_for_peak(struct change change)
{
    return change.allocs == 0 && change.bytes == 0 && change.net == 0 && change.leaked == 0;
}

static inline bool change_is_zero(struct change change)
{
    return change_is_zero_but_for_peak(change) && change.peak == 0;
}

static inline struct change change_sum(struct change a, struct change b)
{
    return (struct change){a.allocs + b.allocs, a.bytes + b.bytes, a.net + b.net, a.peak + b.peak,
                           a.leaked + b.leaked};
}

static inline struct change change_negated(struct change change)
{
    return (struct change){-change.allocs, -change.bytes, -change.net, -change.peak, -change.leaked};
}

static inline long double blame_value(const struct blame *blame, int128 part)
{
    return (long double)part / (long double)blame->scale;
}
