/* Renames, inlining and tail calls move allocations from one function to another. A function that is inlined
 * without debug information, or that ends in a tail call, is missing from the stack, so its allocations show
 * under a caller. If only one build does that, the other side's entries are moved to the same caller. */
#include "explain/blame/moves.h"

#include "explain/blame/line_groups.h"

/* How many functions in a row may be missing from a stack. */
enum { CALLERS_TRIED = 8 };

/* Each pass divides what is allocated beneath a caller into shares, in its own way. */
enum pass {
    BY_CALLERS_LINE, /* one function's, on one side, beneath one line of the caller */
    ALL_ONE_SIDED,   /* that of all the functions that only one side has */
    BY_FUNCTION,     /* one function's, as when it is inlined in only some of its callers */
    PASSES
};

struct share {
    struct function_group *from, *to; /* `from` is NULL for several functions */
    VECTOR(struct signed_site *) entries;
    struct change change;
};

struct matcher {
    struct map groups, shares; /* by function, and by the functions and the line */
    struct map unpaired;       /* by function and figures: how many of its lines the other side lacks */
    VECTOR(struct share *) list;
};

static function_groups group_by_function(struct signed_sites *sites)
{
    EACH(entry, sites->list)
        entry->key = cursor_source(entry->cursor)->function->index;
    const line_pairs sums = line_pairs_by_key((struct site_range){sites->list.at, sites->list.count});
    function_groups groups = {0};
    EACH(sum, sums)
        PUSH(groups, (struct function_group){cursor_source(sum->range.at->cursor)->function, sum->range,
                                             sum->change});
    return groups;
}

static bool cancel_out(struct change a, struct change b)
{
    return change_is_zero_but_for_peak(change_sum(a, b));
}

/* A hash collision here can only put a change in the wrong row. */
static uintptr_t *unpaired_lines(struct matcher *matcher, const struct function_group *group,
                                 struct change sum)
{
    void **slot =
        map_pair_slot(&matcher->unpaired, (uint64_t)group->function->index << 40 ^ (uint64_t)sum.allocs,
                      (uint64_t)sum.bytes);
    return *slot ? *slot : (*slot = NEW(uintptr_t, 0));
}

static bool is_one_sided(const struct function *function)
{
    return !function->seen[BASE] || !function->seen[HEAD];
}

static void add_to_shares(struct matcher *matcher, struct function_group *from, struct signed_site *entry,
                          enum pass pass)
{
    struct cursor cursor = entry->cursor;
    for (unsigned i = 0; i < CALLERS_TRIED && (cursor = cursor_caller(cursor)).stack; i++) {
        const struct source_frame *source = cursor_source(cursor);
        struct function_group *to = map_pair_get(&matcher->groups, source->function->index, 0);
        if (!to || to == from || (!from && is_one_sided(to->function)))
            continue;
        void **slot =
            map_pair_slot(&matcher->shares, (uintptr_t)from,
                          (uint64_t)to->function->index << 32 |
                              (pass == BY_CALLERS_LINE ? line_key_of(source) << 1 | entry->side : 0));
        if (!*slot)
            PUSH(matcher->list, *slot = NEW(struct share, from, .to = to));
        struct share *share = *slot;
        if (share->entries.count == 0 || share->entries.at[share->entries.count - 1] != entry) {
            PUSH(share->entries, entry);
            share->change = change_sum(share->change, entry->change);
        }
        if (!from)
            return;
    }
}

/* Whether adding `by` brings a count closer to zero. */
static bool shrinks(int128 allocs, int128 by)
{
    return allocs > 0 ? by < 0 && allocs + by > -allocs : by > 0 && allocs + by < -allocs;
}

/* A share is moved if it cancels the caller's whole change, or one line of the caller that the other side
 * lacks. The second is a coincidence unless it also brings one of the two functions' changes closer to zero.
 */
static bool move_to_caller(struct matcher *matcher, const struct share *share)
{
    struct function_group *from = share->from, *to = share->to;
    const struct change opposite = change_negated(share->change);
    uintptr_t *unpaired = unpaired_lines(matcher, to, opposite);
    const bool cancels_line =
        from && *unpaired > 0 &&
        (shrinks(to->change.allocs, share->change.allocs) || shrinks(from->change.allocs, opposite.allocs));
    if (change_is_zero_but_for_peak(share->change) ||
        !(cancels_line || cancel_out(to->change, share->change)))
        return false;
    EACH(entry, share->entries)
        if (from && cursor_source((*entry)->cursor)->function != from->function)
            return false;
    *unpaired -= cancels_line;
    to->change = change_sum(to->change, share->change);
    if (from)
        from->change = change_sum(from->change, opposite);
    EACH(entry, share->entries)
        while (cursor_source((*entry)->cursor)->function != to->function)
            (*entry)->cursor = cursor_caller((*entry)->cursor);
    return true;
}

/* Returns whether any entry moved, in which case the groups must be rebuilt. */
static bool move_to_callers(const struct signed_sites *sites, const function_groups *groups, enum pass pass)
{
    struct matcher matcher = {0};
    EACH(group, *groups)
        if (!change_is_zero_but_for_peak(group->change))
            *map_pair_slot(&matcher.groups, group->function->index, 0) = group;
    EACH(group, *groups) {
        if (change_is_zero_but_for_peak(group->change) ||
            (pass == ALL_ONE_SIDED && !is_one_sided(group->function)))
            continue;
        const line_pairs lines = line_pairs_list(sites, group->range, PAIR_IDENTICAL);
        EACH(line, lines) {
            const bool is_unpaired = !change_is_zero_but_for_peak(line->change);
            *unpaired_lines(&matcher, group, line->change) += is_unpaired;
            for (size_t i = 0; i < line->range.count && (is_unpaired || pass != BY_CALLERS_LINE); i++)
                add_to_shares(&matcher, pass == ALL_ONE_SIDED ? NULL : group, &line->range.at[i], pass);
        }
    }
    bool moved = false;
    EACH(share, matcher.list)
        moved |= move_to_caller(&matcher, *share);
    return moved;
}

/* Detects renames: a function that only base has, and one that only head has, with exactly the same figures.
 */
static void cancel_renames(const struct signed_sites *sites, function_groups *groups, struct blame *blame)
{
    typedef VECTOR(struct function_group *) group_list;
    struct map added = {0}; /* by their figures, each list from the last to the first */
    for (size_t i = groups->count; i-- > 0;) {
        USE_ARENA(sites->scratch);
        struct function_group *to = &groups->at[i];
        if (to->function->seen[BASE])
            continue;
        void **slot = map_pair_slot(&added, (uint64_t)to->change.allocs, (uint64_t)to->change.bytes);
        *slot = *slot ? *slot : NEW(group_list, 0);
        PUSH(*(group_list *)*slot, to);
    }
    EACH(from, *groups) {
        group_list *alike =
            map_pair_get(&added, (uint64_t)-from->change.allocs, (uint64_t)-from->change.bytes);
        if (!alike || from->function->seen[HEAD])
            continue;
        for (size_t i = alike->count; i-- > 0 && !change_is_zero_but_for_peak(from->change);) {
            struct function_group *to = alike->at[i];
            if (!cancel_out(from->change, to->change))
                continue;
            if (!from->function->is_unnamed && !to->function->is_unnamed)
                PUSH(blame->moves, (struct move){from->function, to->function, to->change});
            from->change = to->change = (struct change){0};
            alike->count -= i + 1 == alike->count;
        }
    }
}

static function_groups cancel_inlining(struct signed_sites *sites)
{
    USE_ARENA(sites->scratch);
    function_groups groups = group_by_function(sites);
    for (enum pass pass = 0; pass < PASSES && !sites->blame->is_whole; pass++)
        if (move_to_callers(sites, &groups, pass))
            groups = group_by_function(sites);
    return groups;
}

function_groups moves_cancel(struct signed_sites *sites, struct blame *blame)
{
    function_groups groups = cancel_inlining(sites);
    if (!blame->is_whole)
        cancel_renames(sites, &groups, blame);
    return groups;
}
