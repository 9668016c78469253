#include "attribute/places.h"

uint32_t place_of_step(const struct step *step)
{
    return !step ? 0 : (step->file ? (uint32_t)step->line : (uint32_t)step->frame->offset) & INT32_MAX;
}

/* Lines that the diff left alone are the first to cancel, in their order. */
static int in_cancelling_order(const void *left, const void *right)
{
    const struct line *a = *(struct line *const *)left, *b = *(struct line *const *)right;
    const int order = change_order(a->change, b->change);
    if (order || a->side != b->side)
        return order ? order : ORDER(a->side, b->side);
    return a->changed != b->changed ? ORDER(a->changed, b->changed) : ORDER(a, b);
}

static void cancel_equal_lines(lines *all)
{
    VECTOR(struct line *) order = {0};
    EACH(line, *all)
        PUSH(order, line);
    SORT(order, in_cancelling_order);
    for (size_t first = 0, end = 0; first < order.count; first = end) {
        size_t heads = first;
        for (; end < order.count && change_order(order.at[end]->change, order.at[first]->change) == 0; end++)
            heads += order.at[end]->side == BASE;
        for (size_t base = first, head = heads; base < heads && head < end; base++, head++)
            order.at[base]->cancelled = order.at[head]->cancelled = true;
    }
    mem_free(order.at);
}

lines places_list(const struct ledger *ledger, const struct hunks *hunks, struct slice slice)
{
    for (size_t i = 0; i < slice.count; i++)
        slice.at[i].key = (uint32_t)slice.at[i].side << 31 | place_of_step(cursor_step(slice.at[i].cursor));
    lines found = {0};
    for (slice_sort(slice); slice.count > 0;) {
        const struct slice same = slice_take(&slice);
        const struct step *step = cursor_step(same.at->cursor);
        PUSH(found,
             (struct line){same, ledger_sum(ledger, same), same.at->side,
                           .changed = step && hunks_find(hunks, same.at->side, step->file, step->line)});
    }
    cancel_equal_lines(&found);
    return found;
}
