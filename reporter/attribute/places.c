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

static uint32_t number_of(const struct line *line)
{
    return place_of_step(cursor_step(line->slice.at->cursor));
}

/* The lines all have one sum: `bases` of them are base's, and the rest head's. Where a line was added beside
 * its like, and nothing shifted, the number tells the two apart. */
static void cancel_alike(struct line *const *alike, size_t bases, size_t count)
{
    for (size_t base = 0, head = bases;
         base < bases && head < count && !alike[base]->changed && !alike[head]->changed;) {
        const int order = ORDER(number_of(alike[base]), number_of(alike[head]));
        if (order == 0)
            alike[base]->cancelled = alike[head]->cancelled = true;
        base += order <= 0;
        head += order >= 0;
    }
    for (size_t base = 0, head = bases; base < bases && head < count;)
        if (alike[base]->cancelled)
            base++;
        else if (alike[head]->cancelled)
            head++;
        else
            alike[base]->cancelled = alike[head]->cancelled = true;
}

static void cancel_equal_lines(lines *all)
{
    VECTOR(struct line *) order = {0};
    EACH(line, *all)
        PUSH(order, line);
    SORT(order, in_cancelling_order);
    for (size_t first = 0, end = 0; first < order.count; first = end) {
        size_t bases = 0;
        for (; end < order.count && change_order(order.at[end]->change, order.at[first]->change) == 0; end++)
            bases += order.at[end]->side == BASE;
        cancel_alike(&order.at[first], bases, end - first);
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
