/* Pairs the lines that line_groups.c could not match, greedily, by a similarity score. */
#include "explain/blame/line_pairs.h"

#include "explain/blame/line_groups.h"

#include <stdlib.h>

/* To avoid quadratic time, a line of base is compared only with this many of head's on either side of the
 * same relative position. */
enum { NEIGHBOURS = 32 };

struct leftover {
    struct line_group *line;
    const struct function *callee; /* NULL if the line calls the allocator */
    int64_t number;                /* adjusted by the shift of the last matched line above it */
};

typedef VECTOR(struct leftover) leftovers;

struct likeness {
    struct line_group *lines[SIDES];
    unsigned score;
    int64_t distance;
};

static const struct function *callee_of(const struct signed_site *entry)
{
    const struct source_frame *own = cursor_source(entry->cursor);
    const struct function *callee = NULL;
    for (struct cursor at = signed_site_innermost(entry); at.stack && cursor_source(at) != own;
         at = cursor_next(at))
        callee = cursor_source(at)->function;
    return callee;
}

static int64_t number_of(const struct line_group *line)
{
    return line_key_of(cursor_source(line->range.at->cursor));
}

/* The lines that have no partner and may have been edited. */
static leftovers list_leftovers(const line_groups *all, enum side side)
{
    leftovers found = {0};
    int64_t shift = 0;
    EACH(line, *all)
        if (line->side == side && line->partner && side == HEAD)
            shift = number_of(line) - number_of(line->partner);
        else if (line->side == side && !line->partner && !line->is_certain)
            PUSH(found, (struct leftover){line, callee_of(site_range_heaviest(line->range, side)),
                                          number_of(line) - shift});
    return found;
}

static unsigned score_of(const struct signed_sites *sites, const struct leftover *base,
                         const struct leftover *head)
{
    const struct change was = change_negated(base->line->change), is = head->line->change;
    const bool same_count = was.allocs == is.allocs,
               same_callee = sites->base_has_no_callers || base->callee == head->callee;
    const bool same_size = was.allocs > 0 && is.allocs > 0 && was.bytes / was.allocs == is.bytes / is.allocs;
    const bool both_edited = base->line->changed && head->line->changed;
    return 3U * same_count + 3U * same_size + 2U * same_callee +
           (both_edited || base->number == head->number);
}

static int most_alike_first(const void *left, const void *right)
{
    const struct likeness *a = left, *b = right;
    return a->score != b->score               ? ORDER(b->score, a->score)
           : a->distance != b->distance       ? ORDER(a->distance, b->distance)
           : a->lines[HEAD] != b->lines[HEAD] ? ORDER(a->lines[HEAD], b->lines[HEAD])
                                              : ORDER(a->lines[BASE], b->lines[BASE]);
}

static void pair_leftovers(const struct signed_sites *sites, const line_groups *all)
{
    const leftovers bases = list_leftovers(all, BASE), heads = list_leftovers(all, HEAD);
    VECTOR(struct likeness) options = {0};
    for (size_t i = 0; i < bases.count; i++) {
        const size_t middle = i * heads.count / bases.count;
        for (size_t j = middle > NEIGHBOURS ? middle - NEIGHBOURS : 0;
             j < heads.count && j <= middle + NEIGHBOURS; j++) {
            const struct leftover *base = &bases.at[i], *head = &heads.at[j];
            PUSH(options, (struct likeness){{base->line, head->line},
                                            score_of(sites, base, head),
                                            labs(base->number - head->number)});
        }
    }
    SORT(options, most_alike_first);
    EACH(option, options)
        if (option->score > 0 && !option->lines[BASE]->partner && !option->lines[HEAD]->partner) {
            option->lines[BASE]->partner = option->lines[HEAD];
            option->lines[HEAD]->partner = option->lines[BASE];
        }
    mem_free(options.at);
    mem_free(bases.at);
    mem_free(heads.at);
}

line_pairs line_pairs_list(const struct signed_sites *sites, struct site_range range)
{
    const line_groups all =
        line_groups_list(sites, sites->base_has_no_callers ? BY_SUM : BY_PLACE_THEN_SUM, range);
    pair_leftovers(sites, &all);
    EACH(line, all) {
        const struct line_group *leader = line->side == BASE && line->partner ? line->partner : line;
        for (size_t i = 0; i < line->range.count; i++)
            line->range.at[i].key = (uint32_t)(leader - all.at);
    }
    mem_free(all.at);
    line_pairs pairs = {0};
    for (site_range_sort(range); range.count > 0;) {
        const struct site_range same = site_range_take(&range);
        PUSH(pairs, (struct line_pair){same, site_range_sum(same)});
    }
    return pairs;
}
