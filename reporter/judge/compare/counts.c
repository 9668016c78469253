/* Compares the range of head's repeats with the range of base's. */
#include "judge/compare/counts.h"

#include <math.h>

static int by_amount(const void *left, const void *right)
{
    return ORDER(0, amount_difference(*(const struct amount *)left, *(const struct amount *)right));
}

struct samples samples_of(const struct window *const *repeats, size_t count, enum axis axis)
{
    struct samples samples = {mem_alloc(count, sizeof *samples.at), repeats ? count : 0, repeats != NULL};
    for (size_t i = 0; i < samples.count; i++) {
        samples.at[i] = axis_amount(&repeats[i]->figures, axis);
        samples.known &= samples.at[i].total != UNKNOWN;
    }
    if (samples.known)
        vector_sort(samples.at, samples.count, sizeof *samples.at, by_amount);
    return samples;
}

struct amount samples_median(const struct samples *samples)
{
    return samples->known ? samples->at[(samples->count - 1) / 2] : (struct amount){UNKNOWN, 1};
}

/* Whether the step from `base` to `other`, up or down, passes the threshold. With none, this is exact. */
static bool passes(struct amount base, struct amount other, double percent)
{
    const long double step = fabsl((long double)amount_difference(base, other));
    const long double whole = fabsl((long double)((int128)base.total * other.ops));
    return step * 1e8L > roundl(percent * 1e6L) * whole;
}

static bool varies(struct range range)
{
    return amount_difference(range.low, range.high) != 0;
}

/* Whether the gap between the two ranges is wider than the range `lower`. For example, 10 to 12 is cleared by
 * 15 but not by 14. The width of `upper` is ignored, since a few still higher runs must not excuse a rise. */
static bool clears(struct range lower, struct range upper)
{
    return amount_change(lower.high, upper.low) > amount_change(lower.low, lower.high);
}

struct axis_result counts_judge(const struct samples sides[SIDES], enum axis axis, const struct rules *rules)
{
    struct axis_result axis_result = {
        .amounts = {samples_median(&sides[BASE]), samples_median(&sides[HEAD])}};
    if (!sides[BASE].known || !sides[HEAD].known)
        return axis_result;
    const struct range base = {sides[BASE].at[0], sides[BASE].at[sides[BASE].count - 1]};
    const struct range head = {sides[HEAD].at[0], sides[HEAD].at[sides[HEAD].count - 1]};
    const bool gated = rules->gates[axis], rose = clears(base, head);
    if (gated && (varies(base) || varies(head)))
        axis_result.ranges = mem_copy((struct range[SIDES]){base, head}, sizeof(struct range[SIDES]));

    if (rose && gated && passes(base.high, head.low, rules->alloc_threshold))
        axis_result.status = STATUS_REGRESSED;
    else if (gated && clears(head, base) &&
             amount_change(head.high, base.low) > amount_change(base.low, base.high) &&
             passes(base.low, head.high, rules->alloc_threshold))
        axis_result.status = STATUS_IMPROVED;
    else
        axis_result.status = axis_result.ranges ? STATUS_UNSTABLE : STATUS_NEUTRAL;
    axis_result.worth_a_look = rose && axis_result.status != STATUS_REGRESSED;
    return axis_result;
}
