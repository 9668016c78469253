/* Lines that are known to be unedited are paired by number. The others are paired greedily, by a similarity
 * score. */
#include "explain/blame/line_groups.h"

#include <stdlib.h>

/* To avoid quadratic time, a line of base is compared only with this many of head's on either side of the
 * same relative position. */
enum { NEIGHBOURS = 64 };

/* A score of this much means that two lines have the same figures. */
enum { IDENTICAL = 16 };

/* One side's entries at one line. */
struct line {
    struct site_range range;
    struct change change; /* without the sign of base */
    int64_t number;
    bool is_edited;
    const struct function *callee; /* NULL if the line calls the allocator */
    struct line *partner;
};

typedef VECTOR(struct line *) lines;

struct likeness {
    struct line *base, *head;
    unsigned score;
};

uint32_t line_key_of(const struct source_frame *source)
{
    return !source ? 0
                   : (source->file ? (uint32_t)source->line : (uint32_t)source->frame->offset) & INT32_MAX;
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

static const struct function *callee_of(const struct signed_site *entry)
{
    const struct source_frame *own = cursor_source(entry->cursor);
    const struct function *callee = NULL;
    for (struct cursor at = signed_site_innermost(entry); at.stack && cursor_source(at) != own;
         at = cursor_next(at))
        callee = cursor_source(at)->function;
    return callee;
}

static unsigned score_of(const struct signed_sites *sites, const struct line *base, const struct line *head)
{
    const struct change was = base->change, is = head->change;
    if (was.allocs == is.allocs && was.bytes == is.bytes && was.net == is.net)
        return IDENTICAL + (base->is_edited ? 0U : 1U) + (head->is_edited ? 0U : 1U);
    const bool same_size = was.allocs > 0 && is.allocs > 0 && was.bytes / was.allocs == is.bytes / is.allocs;
    return 3U * (was.allocs == is.allocs) + 3U * same_size +
           2U * (sites->base_has_no_callers || base->callee == head->callee) +
           ((base->is_edited && head->is_edited) || base->number == head->number);
}

static int most_alike_first(const void *left, const void *right)
{
    const struct likeness *a = left, *b = right;
    const int nearer =
        ORDER(labs(a->base->number - a->head->number), labs(b->base->number - b->head->number));
    return a->score != b->score ? ORDER(b->score, a->score)
           : nearer             ? nearer
           : a->head != b->head ? ORDER(a->head, b->head)
                                : ORDER(a->base, b->base);
}

static void pair_by_score(const struct signed_sites *sites, const lines sides[SIDES], unsigned least_score)
{
    VECTOR(struct likeness) options = {0};
    for (size_t i = 0; i < sides[BASE].count; i++) {
        const size_t middle = i * sides[HEAD].count / sides[BASE].count;
        for (size_t j = middle > NEIGHBOURS ? middle - NEIGHBOURS : 0;
             j < sides[HEAD].count && j <= middle + NEIGHBOURS; j++)
            PUSH(options, (struct likeness){sides[BASE].at[i], sides[HEAD].at[j],
                                            score_of(sites, sides[BASE].at[i], sides[HEAD].at[j])});
    }
    SORT(options, most_alike_first);
    EACH(option, options)
        if (option->score >= least_score && !option->base->partner && !option->head->partner) {
            option->base->partner = option->head;
            option->head->partner = option->base;
        }
    mem_free(options.at);
}

line_pairs line_pairs_by_key(struct site_range range)
{
    line_pairs pairs = {0};
    for (site_range_sort(range); range.count > 0;) {
        const struct site_range same = site_range_take(&range);
        PUSH(pairs, (struct line_pair){same, site_range_sum(same)});
    }
    return pairs;
}

line_pairs line_pairs_list(const struct signed_sites *sites, struct site_range range, enum pairing pairing)
{
    for (size_t i = 0; i < range.count; i++)
        range.at[i].key = (uint32_t)range.at[i].side << 31 | line_key_of(cursor_source(range.at[i].cursor));
    const line_pairs groups = line_pairs_by_key(range);
    const struct hunks *hunks = sites->edits ? sites->edits->hunks : NULL;
    const bool uses_numbers = pairing == PAIR_SIMILAR && !sites->base_has_no_callers;
    struct line *all = mem_alloc(groups.count, sizeof *all), *line = all;
    struct map by_number = {0};
    lines uncertain[SIDES] = {0};
    EACH(group, groups) {
        const enum side side = group->range.at->side;
        const struct source_frame *source = cursor_source(group->range.at->cursor);
        const int64_t number = uses_numbers ? line_number_in_head(hunks, side, source) : 0;
        *line = (struct line){group->range, side == BASE ? change_negated(group->change) : group->change,
                              line_key_of(source),
                              .is_edited = uses_numbers && source && hunks_file(hunks, side, source->file)};
        if (number == 0) {
            line->callee = callee_of(site_range_heaviest(group->range, side));
            PUSH(uncertain[side], line);
        } else if (side == BASE) {
            *map_pair_slot(&by_number, (uint64_t)number, 0) = line;
        } else {
            line->partner = map_pair_get(&by_number, (uint64_t)number, 0);
        }
        line++;
    }
    pair_by_score(sites, uncertain, pairing == PAIR_IDENTICAL ? IDENTICAL : 1);
    /* Base's lines come first, and each of head's takes its partner's key. */
    for (line = all; line < all + groups.count; line++)
        for (size_t i = 0; i < line->range.count; i++)
            line->range.at[i].key =
                (uint32_t)((line->partner && line->partner < line ? line->partner : line) - all);
    mem_free(uncertain[BASE].at);
    mem_free(uncertain[HEAD].at);
    mem_free(groups.at);
    mem_free(all);
    map_free(&by_number);
    return line_pairs_by_key(range);
}
