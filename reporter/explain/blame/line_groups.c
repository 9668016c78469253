/* Groups entries by line, and matches the lines that are surely the same on both sides. */
#include "explain/blame/line_groups.h"

uint32_t line_key_of(const struct source_frame *source)
{
    return !source ? 0
                   : (source->file ? (uint32_t)source->line : (uint32_t)source->frame->offset) & INT32_MAX;
}

/* Orders lines by their figures. Among equals, base's come first, and unedited lines before edited ones, so
 * that those are matched first. */
static int in_cancelling_order(const void *left, const void *right)
{
    const struct line_group *a = *(struct line_group *const *)left, *b = *(struct line_group *const *)right;
    const int order = change_order(a->change, b->change);
    if (order || a->side != b->side)
        return order ? order : ORDER(a->side, b->side);
    return a->changed != b->changed ? ORDER(a->changed, b->changed) : ORDER(a, b);
}

static uint32_t number_of(const struct line_group *line)
{
    return line_key_of(cursor_source(line->range.at->cursor));
}

static void match(struct line_group *a, struct line_group *b)
{
    a->partner = b;
    b->partner = a;
}

/* Matches lines that have identical figures. The first `bases` are base's, and the rest are head's. Lines
 * with the same number are matched first, and the others in order. */
static void cancel_alike(struct line_group *const *alike, size_t bases, size_t count)
{
    for (size_t base = 0, head = bases;
         base < bases && head < count && !alike[base]->changed && !alike[head]->changed;) {
        const int order = ORDER(number_of(alike[base]), number_of(alike[head]));
        if (order == 0)
            match(alike[base], alike[head]);
        base += order <= 0;
        head += order >= 0;
    }
    for (size_t base = 0, head = bases; base < bases && head < count;)
        if (alike[base]->partner)
            base++;
        else if (alike[head]->partner)
            head++;
        else
            match(alike[base], alike[head]);
}

static void cancel_equal_lines(line_groups *all)
{
    VECTOR(struct line_group *) order = {0};
    EACH(line, *all)
        if (!line->partner && !line->is_certain)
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

/* For a file that is not in the diff, returns a line's number in head, or 0 if the function's layout suggests
 * that it was edited. That can happen even with a diff, if the file is generated from one that changed. */
static int64_t unedited_line(const struct source_frame *source, enum side side, bool has_diff)
{
    const struct line_layout *base = &source->function->layouts[BASE],
                             *head = &source->function->layouts[HEAD];
    if (base->pattern == head->pattern)
        return source->line + (side == BASE ? head->first - base->first : 0);
    return has_diff && (base->first == head->first || base->last == head->last) ? source->line : 0;
}

int64_t line_number_in_head(const struct hunks *hunks, enum side side, const struct source_frame *source)
{
    if (!source || !source->file)
        return 0;
    const struct changed_file *file = hunks_file(hunks, side, source->file);
    const int64_t mapped =
        file ? changed_file_map_line(file, source->line) : unedited_line(source, side, hunks);
    return mapped > 0 && side == HEAD ? source->line : mapped;
}

static void match_by_place(line_groups *all, const struct hunks *hunks)
{
    struct map by_head_number = {0};
    EACH(line, *all) {
        const struct source_frame *source = cursor_source(line->range.at->cursor);
        const int64_t number = line_number_in_head(hunks, line->side, source);
        line->is_certain = number > 0;
        line->changed = !line->is_certain && source && hunks_file(hunks, line->side, source->file);
        if (!line->is_certain)
            continue;
        void **slot = map_pair_slot(&by_head_number, (uint64_t)number, 0);
        struct line_group *first = *slot;
        if (!first)
            *slot = line;
        else if (!first->partner && first->side != line->side)
            match(first, line);
    }
    map_free(&by_head_number);
}

line_groups line_groups_list(const struct signed_sites *sites, enum line_matching matching,
                             struct site_range range)
{
    for (size_t i = 0; i < range.count; i++)
        range.at[i].key = (uint32_t)range.at[i].side << 31 | line_key_of(cursor_source(range.at[i].cursor));
    line_groups found = {0};
    for (site_range_sort(range); range.count > 0;) {
        const struct site_range same = site_range_take(&range);
        PUSH(found, (struct line_group){same, site_range_sum(same), .side = same.at->side});
    }
    if (matching == BY_PLACE_THEN_SUM)
        match_by_place(&found, sites->edits ? sites->edits->hunks : NULL);
    cancel_equal_lines(&found);
    return found;
}
