/* Sums and comparisons over the result of attribution. */
#include "model/explanation.h"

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

const struct blame *explanation_blame(const struct explanation *explanation, const struct row *row)
{
    return explanation->blames ? explanation->blames[row->index] : NULL;
}

long double cause_amount(const struct cause_amounts *amounts, enum axis axis)
{
    return (const long double[]){amounts->allocs, amounts->bytes, amounts->net, amounts->peak}[axis];
}

struct cause_amounts cause_amounts_of(const struct blame *blame, struct change change)
{
    return (struct cause_amounts){blame_value(blame, change.allocs), blame_value(blame, change.bytes),
                                  blame_value(blame, change.net), blame_value(blame, change.peak)};
}
