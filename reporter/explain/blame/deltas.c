/* Sums and comparisons over the result of attribution. */
#include "explain/blame/deltas.h"

struct change blame_rest(const struct blame *blame, size_t shown)
{
    struct change rest = blame->total;
    for (size_t i = 0; i < shown && i < blame->deltas.count; i++)
        rest = change_sum(rest, change_negated(blame->deltas.at[i].change));
    return rest;
}

long double blame_towards(const struct blame *blame, struct change change, enum axis axis)
{
    const long double value = blame->explains[axis] ? blame_value(blame, change_on(change, axis)) : 0;
    return change_on(blame->total, axis) < 0 ? -value : value;
}

int rank_order(struct rank a, struct rank b)
{
    const int order = ORDER(b.towards > 0 ? b.towards : 0, a.towards > 0 ? a.towards : 0);
    return order ? order : ORDER(b.size, a.size);
}
