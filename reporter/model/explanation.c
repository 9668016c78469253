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

void cause_amounts_add(struct cause_amounts *sum, struct cause_amounts more)
{
    *sum = (struct cause_amounts){sum->allocs + more.allocs, sum->bytes + more.bytes, sum->net + more.net,
                                  sum->peak + more.peak};
}

const char *cause_kind_name(enum cause_kind kind)
{
    return kind < CAUSE_LARGER    ? waste_kind_names[kind]
           : kind == CAUSE_LARGER ? "larger"
           : kind == CAUSE_MORE   ? "more"
                                  : NULL;
}

const struct new_waste *cause_waste(const struct cause *cause)
{
    return cause->kind < CAUSE_LARGER ? &cause->waste[cause->kind] : NULL;
}

const struct edit *origin_changed_line(const struct origin *origin)
{
    return origin->edit                                       ? origin->edit
           : origin->declaration && origin->declaration->text ? origin->declaration
                                                              : NULL;
}

struct change blame_without_origins(const struct blame *blame)
{
    struct change rest = blame->total;
    EACH(origin, blame->origins)
        rest = change_sum(rest, change_negated((*origin)->change));
    return rest;
}

bool blame_is_rise(const struct blame *blame, struct change change)
{
    EACH_SITE_AXIS(axis)
        if (change_on(change, axis) > 0 && change_on(blame->total, axis) > 0 &&
            (axis != AXIS_PEAK || blame->explains[axis]))
            return true;
    return false;
}
