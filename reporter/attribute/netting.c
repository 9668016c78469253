#include "attribute/netting.h"

#include "attribute/jumps.h"

static accounts open_accounts(struct ledger *ledger)
{
    EACH(entry, ledger->entries)
        entry->key = cursor_step(entry->cursor)->function->index;
    struct slice rest = {ledger->entries.at, ledger->entries.count};
    slice_sort(rest);
    accounts open = {0};
    while (rest.count > 0) {
        const struct slice slice = slice_take(&rest);
        const struct account account = {cursor_step(slice.at->cursor)->function, slice,
                                        .change = ledger_sum(ledger, slice)};
        if (!change_is_zero(account.change))
            PUSH(open, account);
    }
    return open;
}

static bool is_one_sided(const struct function *function)
{
    return !function->seen[BASE] || !function->seen[HEAD];
}

static void drop_settled(accounts *open)
{
    uint32_t kept = 0;
    EACH(account, *open)
        if (!change_is_zero(account->change))
            open->at[kept++] = *account;
    open->count = kept;
}

/* Among equal changes: functions that have gone, then new ones, then the rest. */
static int kind_of(const struct account *account)
{
    return !is_one_sided(account->function) ? 2 : account->function->seen[HEAD];
}

static int by_change(const void *left, const void *right)
{
    const struct account *a = left, *b = right;
    const int order = change_order(a->change, b->change);
    return order ? order : ORDER(kind_of(a), kind_of(b));
}

/* A function that has gone, and a new one that allocates exactly as it did. */
static void settle_renames(accounts *open, struct blame *blame)
{
    SORT(*open, by_change);
    for (size_t gone = 0, come = 0; gone < open->count && come < open->count;) {
        struct account *from = &open->at[gone], *to = &open->at[come];
        if (kind_of(from) != 0 || (kind_of(to) == 1 && change_order(from->change, to->change) < 0)) {
            gone++;
        } else if (kind_of(to) != 1 || change_order(from->change, to->change) > 0) {
            come++;
        } else {
            if (change_is_zero(change_sum(from->change, to->change))) {
                if (!from->function->is_unnamed && !to->function->is_unnamed)
                    PUSH(blame->moves, (struct move){from->function, to->function, to->change});
                from->change = to->change = (struct change){0};
            }
            gone++, come++;
        }
    }
    drop_settled(open);
}

/* The change in what a function allocates beneath a caller that both sides have. */
struct claim {
    uint32_t caller;
    struct slice slice;
    struct change change;
};

static struct cursor two_sided_caller(struct cursor cursor)
{
    do
        cursor = cursor_caller(cursor);
    while (cursor.stack && is_one_sided(cursor_step(cursor)->function));
    return cursor;
}

static int by_caller(const void *left, const void *right)
{
    return ORDER(((const struct claim *)left)->caller, ((const struct claim *)right)->caller);
}

static void hand_to_caller(const struct claim *claim)
{
    for (size_t i = 0; i < claim->slice.count; i++)
        claim->slice.at[i].cursor = two_sided_caller(claim->slice.at[i].cursor);
}

/* Hands over all of a caller's claims if that cancels its own change, or else any one that does. */
static bool settle_claims(const struct claim *claims, size_t count, struct change own)
{
    struct change all = own;
    for (size_t i = 0; i < count; i++)
        all = change_sum(all, claims[i].change);
    for (size_t i = 0; i < count; i++)
        if (change_is_zero(all)) {
            hand_to_caller(&claims[i]);
        } else if (change_is_zero(change_sum(own, claims[i].change))) {
            hand_to_caller(&claims[i]);
            return true;
        }
    return change_is_zero(all);
}

/* Returns whether any entry moved. */
static bool fold_into_callers(const struct ledger *ledger, const accounts *open, bool only_one_sided)
{
    VECTOR(struct claim) claims = {0};
    struct map owners = {0};
    EACH(account, *open) {
        *map_pair_slot(&owners, account->function->index, 0) = account;
        if (only_one_sided && !is_one_sided(account->function))
            continue;
        struct slice rest = account->slice;
        for (size_t i = 0; i < rest.count; i++) {
            const struct step *caller = cursor_step(two_sided_caller(rest.at[i].cursor));
            rest.at[i].key = caller ? caller->function->index : UINT32_MAX;
        }
        for (slice_sort(rest); rest.count > 0 && rest.at->key != UINT32_MAX;) {
            const struct slice slice = slice_take(&rest);
            PUSH(claims, (struct claim){slice.at->key, slice, ledger_sum(ledger, slice)});
        }
    }
    SORT(claims, by_caller);
    bool moved = false;
    for (size_t first = 0, end = 0; first < claims.count; first = end) {
        while (end < claims.count && claims.at[end].caller == claims.at[first].caller)
            end++;
        const struct account *owner = *map_pair_slot(&owners, claims.at[first].caller, 0);
        /* Two functions that both sides have, and that trade allocations, are a change worth showing. */
        if (owner || only_one_sided)
            moved |=
                settle_claims(&claims.at[first], end - first, owner ? owner->change : (struct change){0});
    }
    mem_free(claims.at);
    map_free(&owners);
    return moved;
}

/* Inlining without debug information, or a helper taken out of its caller, leaves a function on one side
 * only. What it allocates shows under the caller on the other. */
static bool fold_one_sided(const struct ledger *ledger, const accounts *open)
{
    return fold_into_callers(ledger, open, true);
}

/* The same goes for a function that is inlined in some of its callers only. */
static bool fold_any(const struct ledger *ledger, const accounts *open)
{
    return fold_into_callers(ledger, open, false);
}

accounts netting_settle(struct ledger *ledger, struct blame *blame)
{
    accounts open = open_accounts(ledger);
    if (blame->is_whole)
        return open;
    settle_renames(&open, blame);
    bool (*const passes[])(const struct ledger *, const accounts *) = {jumps_settle, fold_one_sided,
                                                                       fold_any};
    for (size_t i = 0; i < LENGTH(passes); i++)
        if (passes[i](ledger, &open)) {
            mem_free(open.at);
            open = open_accounts(ledger);
            blame->moves.count = 0;
            settle_renames(&open, blame);
        }
    return open;
}
