/* Renames, tail calls and inlining each move allocations between functions, and each has a pass here. */
#include "explain/blame/moves.h"

#include "explain/blame/tail_calls.h"

static function_groups group_by_function(struct signed_sites *sites)
{
    EACH(signed_site, sites->list)
        signed_site->key = cursor_source(signed_site->cursor)->function->index;
    struct site_range rest = {sites->list.at, sites->list.count};
    site_range_sort(rest);
    function_groups groups = {0};
    while (rest.count > 0) {
        const struct site_range range = site_range_take(&rest);
        PUSH(groups, (struct function_group){cursor_source(range.at->cursor)->function, range,
                                             .change = site_range_sum(range)});
    }
    return groups;
}

static bool is_one_sided(const struct function *function)
{
    return !function->seen[BASE] || !function->seen[HEAD];
}

static void drop_unchanged(function_groups *groups)
{
    uint32_t kept = 0;
    EACH(group, *groups)
        if (!change_is_zero_but_for_peak(group->change))
            groups->at[kept++] = *group;
    groups->count = kept;
}

/* A sort key for functions with equal changes: 0 if only base has it, 1 if only head has it, and 2 if both
 * do. */
static int kind_of(const struct function_group *group)
{
    return !is_one_sided(group->function) ? 2 : group->function->seen[HEAD];
}

static int by_change(const void *left, const void *right)
{
    const struct function_group *a = left, *b = right;
    const int order = change_order(a->change, b->change);
    return order ? order : ORDER(kind_of(a), kind_of(b));
}

/* Detects renames: a function that only base has, and one that only head has, with exactly the same
 * figures. */
static void cancel_renames(function_groups *groups, struct blame *blame)
{
    drop_unchanged(groups);
    SORT(*groups, by_change);
    for (size_t gone = 0, come = 0; gone < groups->count && come < groups->count;) {
        struct function_group *from = &groups->at[gone], *to = &groups->at[come];
        if (kind_of(from) != 0 || (kind_of(to) == 1 && change_order(from->change, to->change) < 0)) {
            gone++;
        } else if (kind_of(to) != 1 || change_order(from->change, to->change) > 0) {
            come++;
        } else {
            if (change_is_zero_but_for_peak(change_sum(from->change, to->change))) {
                if (!from->function->is_unnamed && !to->function->is_unnamed)
                    PUSH(blame->moves, (struct move){from->function, to->function, to->change});
                from->change = to->change = (struct change){0};
            }
            gone++, come++;
        }
    }
    drop_unchanged(groups);
}

/* The change in what a function allocates beneath a caller that both sides have. */
struct caller_share {
    uint32_t caller;
    struct site_range range;
    struct change change;
};

static struct cursor two_sided_caller(struct cursor cursor)
{
    do
        cursor = cursor_caller(cursor);
    while (cursor.stack && is_one_sided(cursor_source(cursor)->function));
    return cursor;
}

static int by_caller(const void *left, const void *right)
{
    return ORDER(((const struct caller_share *)left)->caller, ((const struct caller_share *)right)->caller);
}

static void move_to_caller(const struct caller_share *share)
{
    for (size_t i = 0; i < share->range.count; i++)
        share->range.at[i].cursor = two_sided_caller(share->range.at[i].cursor);
}

/* `shares` are the changes of one caller's callees, and `own` is the caller's. Moves the entries of all the
 * callees to the caller if that makes its change zero, or else those of any one callee that does. */
static bool cancel_shares(const struct caller_share *shares, size_t count, struct change own)
{
    struct change all = own;
    for (size_t i = 0; i < count; i++)
        all = change_sum(all, shares[i].change);
    for (size_t i = 0; i < count; i++)
        if (change_is_zero_but_for_peak(all)) {
            move_to_caller(&shares[i]);
        } else if (change_is_zero_but_for_peak(change_sum(own, shares[i].change))) {
            move_to_caller(&shares[i]);
            return true;
        }
    return change_is_zero_but_for_peak(all);
}

/* Returns whether any entry moved. */
static bool fold_into_callers(const function_groups *groups, bool only_one_sided)
{
    VECTOR(struct caller_share) shares = {0};
    struct map owners = {0};
    EACH(group, *groups) {
        *map_pair_slot(&owners, group->function->index, 0) = group;
        if (only_one_sided && !is_one_sided(group->function))
            continue;
        struct site_range rest = group->range;
        for (size_t i = 0; i < rest.count; i++) {
            const struct source_frame *caller = cursor_source(two_sided_caller(rest.at[i].cursor));
            rest.at[i].key = caller ? caller->function->index : UINT32_MAX;
        }
        for (site_range_sort(rest); rest.count > 0 && rest.at->key != UINT32_MAX;) {
            const struct site_range range = site_range_take(&rest);
            PUSH(shares, (struct caller_share){range.at->key, range, site_range_sum(range)});
        }
    }
    SORT(shares, by_caller);
    bool moved = false;
    for (size_t first = 0, end = 0; first < shares.count; first = end) {
        while (end < shares.count && shares.at[end].caller == shares.at[first].caller)
            end++;
        const struct function_group *owner = *map_pair_slot(&owners, shares.at[first].caller, 0);
        /* If the caller has no change of its own, two callees that both sides have merely traded allocations,
         * and both keep their rows. */
        if (owner || only_one_sided)
            moved |=
                cancel_shares(&shares.at[first], end - first, owner ? owner->change : (struct change){0});
    }
    mem_free(shares.at);
    map_free(&owners);
    return moved;
}

function_groups moves_cancel(struct signed_sites *sites, struct blame *blame)
{
    function_groups groups = group_by_function(sites);
    if (blame->is_whole)
        return groups;
    cancel_renames(&groups, blame);
    /* Without debug information, what an inlined function allocates shows under its caller. A function that
     * only one side has is tried first, and then one that is inlined in some of its callers only. */
    for (unsigned pass = 0; pass < 3; pass++)
        if (pass == 0 ? tail_calls_cancel(sites, &groups) : fold_into_callers(&groups, pass == 1)) {
            mem_free(groups.at);
            groups = group_by_function(sites);
            blame->moves.count = 0;
            cancel_renames(&groups, blame);
        }
    function_groups all = group_by_function(sites);
    EACH(group, all)
        if (change_is_zero_but_for_peak(group->change))
            PUSH(groups, *group);
    mem_free(all.at);
    return groups;
}
