/* A greedy search outwards from the function. It keeps the line that changed most, then the caller of that
 * line that changed most, then that caller's line, and so on. */
#include "explain/blame/call_chain.h"

#include "explain/blame/line_groups.h"
#include "load/frames/operation.h"

#include <libiberty/hashtab.h>

struct search {
    const struct signed_sites *sites;
    enum axis axis;
    int direction;             /* 1 or -1 */
    const struct function *at; /* the function that the cursors have reached */
    call_chain chains[SIDES];
};

static int128 progress(const struct search *search, struct change change)
{
    return search->direction * change_on(change, search->axis);
}

static int by_change(const void *left, const void *right)
{
    const struct line_pair *a = left, *b = right;
    const int order = change_order(a->change, b->change);
    return order ? order : ORDER(a->range.at, b->range.at);
}

/* Whether another part has exactly the opposite change, which means that the same calls are now made from
 * elsewhere. The parts must be sorted with by_change. */
static bool is_undone(const line_pairs *parts, const struct line_pair *part)
{
    return (part > parts->at && change_is_zero_but_for_peak(change_sum(part[-1].change, part->change))) ||
           (part + 1 < parts->at + parts->count &&
            change_is_zero_but_for_peak(change_sum(part[1].change, part->change)));
}

/* The part with the largest change in the search's direction, preferring one that no other cancels. Frees the
 * parts. */
static struct site_range best_part(const struct search *search, line_pairs parts)
{
    SORT(parts, by_change);
    struct line_pair best = {0};
    bool best_is_new = false;
    EACH(part, parts) {
        const int128 gain = progress(search, part->change);
        const bool is_new = gain > 0 && (search->axis == AXIS_PEAK || !is_undone(&parts, part));
        if (!best.range.at || (is_new != best_is_new ? is_new : gain > progress(search, best.change))) {
            best = *part;
            best_is_new = is_new;
        }
    }
    mem_free(parts.at);
    return best.range;
}

static const struct function *function_at(const struct signed_site *entry)
{
    return entry->cursor.stack ? cursor_source(entry->cursor)->function : NULL;
}

/* Lines cannot be paired where one side's cursors are in other functions, so then there is one part. */
static line_pairs split_by_line(const struct search *search, struct site_range range)
{
    line_pairs whole = {0};
    for (size_t i = 0; i < range.count; i++)
        if (function_at(&range.at[i]) != search->at) {
            PUSH(whole, (struct line_pair){range, site_range_sum(range)});
            return whole;
        }
    return line_pairs_list(search->sites, range, PAIR_SIMILAR);
}

static line_pairs split_by_caller(const struct search *search, struct site_range range)
{
    for (size_t i = 0; i < range.count; i++) {
        struct signed_site *entry = &range.at[i];
        if (function_at(entry) == search->at)
            entry->cursor = cursor_caller(entry->cursor);
        entry->key = entry->cursor.stack ? function_at(entry)->index : UINT32_MAX;
    }
    return line_pairs_by_key(range);
}

/* Where one side's entries are in the function that the search has reached, or NULL. */
static const struct source_frame *place_of(const struct search *search, struct site_range range,
                                           enum side side)
{
    const struct signed_site *entry = site_range_heaviest(range, side);
    return entry && function_at(entry) == search->at ? cursor_source(entry->cursor) : NULL;
}

static void add_to_chains(struct search *search, struct site_range range)
{
    for (enum side side = 0; side < SIDES; side++) {
        const struct source_frame *source = place_of(search, range, side);
        EACH(old, search->chains[side])
            source = (*old)->function == search->at ? NULL : source;
        if (source)
            PUSH(search->chains[side], source);
    }
}

struct moved_line {
    int128 gain;
    const struct line_pair *pair;
};

static int largest_gain_first(const void *left, const void *right)
{
    const struct moved_line *a = left, *b = right;
    return a->gain != b->gain ? ORDER(b->gain, a->gain) : ORDER(a->pair, b->pair);
}

static line_deltas lines_that_moved(const struct search *search, const line_pairs *pairs)
{
    VECTOR(struct moved_line) moved = {0};
    EACH(pair, *pairs)
        if (progress(search, pair->change) > 0)
            PUSH(moved, (struct moved_line){progress(search, pair->change), pair});
    SORT(moved, largest_gain_first);
    line_deltas lines = {0};
    EACH(line, moved) {
        const enum side side = place_of(search, line->pair->range, HEAD) ? HEAD : BASE;
        PUSH(lines, (struct line_delta){place_of(search, line->pair->range, side), side, line->pair->change});
    }
    mem_free(moved.at);
    return lines;
}

/* A budget's sites file has no callers, so it is unknown which of head's changed. This adds only the callers
 * that all of head's stacks share. */
static void add_common_callers(struct search *search, struct site_range range)
{
    size_t kept = 0;
    for (size_t i = 0; i < range.count; i++)
        if (range.at[i].side == HEAD)
            range.at[kept++] = range.at[i];
    for (range.count = kept; range.count > 0; add_to_chains(search, range)) {
        const line_pairs callers = split_by_caller(search, range);
        mem_free(callers.at);
        if (callers.count > 1 || !(search->at = function_at(range.at)))
            return;
    }
}

/* Returns the entries of the stack that was found. */
static struct site_range add_callers(struct search *search, struct site_range range)
{
    for (;;) {
        range = best_part(search, split_by_caller(search, range));
        if (!(search->at = function_at(range.at)))
            return range;
        range = best_part(search, split_by_line(search, range));
        add_to_chains(search, range);
    }
}

/* One line may allocate in several ways, as `map[key] = value` does. */
static line_pairs split_by_operation(const struct search *search, struct site_range range)
{
    for (size_t i = 0; i < range.count; i++) {
        USE_ARENA(search->sites->scratch);
        const char *operation = operation_beneath(range.at[i].cursor.stack_table, range.at[i].site->stack);
        range.at[i].key = operation ? htab_hash_string(operation) : 0;
    }
    return line_pairs_by_key(range);
}

static void name_allocation(struct origin *origin, const struct signed_site *entry)
{
    const struct stack_table *stack_table = entry->cursor.stack_table;
    const struct source_frame *blamed = cursor_source(cursor_blamed(stack_table, entry->site->stack)),
                              *place = origin->chain.at[0];
    origin->allocator = blamed->function != place->function && !place->is_wrapper ? blamed : NULL;
    origin->allocator_side = entry->side;
    origin->operation = operation_beneath(stack_table, entry->site->stack);
}

struct origin *call_chain_find(const struct signed_sites *sites, const struct function *function,
                               struct site_range entries, struct signed_site *shown)
{
    const struct change change = site_range_sum(entries);
    const enum axis axis = signed_sites_axis(sites, change);
    struct search search = {sites, axis, change_on(change, axis) < 0 ? -1 : 1, .at = function};
    struct signed_site *copy = mem_copy(entries.at, entries.count * sizeof *entries.at);

    const line_pairs pairs = split_by_line(&search, (struct site_range){copy, entries.count});
    struct origin *origin = NEW(struct origin, .change = change, .lines = lines_that_moved(&search, &pairs),
                                .rank = signed_sites_rank(sites, change));
    struct site_range range = best_part(&search, pairs);
    add_to_chains(&search, range);
    if (sites->base_has_no_callers && search.chains[HEAD].count > 0)
        add_common_callers(&search, range);
    else
        range = add_callers(&search, range);

    /* A reviewer reads head's source, so base's lines are given only for code that was removed. */
    const call_chain *heads = &search.chains[HEAD];
    const bool head_has_it = heads->count > 0 && heads->at[0]->function == function;
    const bool base_has_it = search.chains[BASE].count > 0 && search.chains[BASE].at[0]->function == function;
    origin->side = head_has_it && (site_range_heaviest(range, HEAD) || !base_has_it) ? HEAD : BASE;
    origin->chain = search.chains[origin->side];
    range = best_part(&search, split_by_operation(&search, range));
    const struct signed_site *entry = site_range_heaviest(range, origin->side);
    *shown = entry ? *entry : *range.at;
    name_allocation(origin, shown);
    mem_free(search.chains[!origin->side].at);
    mem_free(copy);
    return origin;
}
