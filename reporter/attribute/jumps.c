#include "attribute/jumps.h"

#include "attribute/places.h"

/* How many functions in a row may have jumped. */
enum { JUMPS_FOLLOWED = 3 };

/* What one function allocates on one side beneath one line of a caller. */
struct bundle {
    struct account *from, *to;
    unsigned distance;
    VECTOR(struct entry *) entries;
    struct change change;
};

struct pairing {
    const struct ledger *ledger;
    struct map accounts_by_function, bundles_by_place, lines_by_sum;
    VECTOR(struct bundle *) bundles;
};

/* How many lines of the account have this sum, and have found no partner. A clash of keys only misplaces a
 * row. */
static size_t *unpaired_lines(struct pairing *pairing, const struct account *account, struct change sum)
{
    const uint64_t key = (uint64_t)account->function->index << 40 ^ (uint64_t)sum.allocs;
    void **slot = map_pair_slot(&pairing->lines_by_sum, key, (uint64_t)sum.bytes);
    if (!*slot)
        *slot = NEW(size_t, 0);
    return *slot;
}

static void bundle_entry(struct pairing *pairing, struct account *from, struct entry *entry)
{
    struct cursor cursor = entry->cursor;
    for (unsigned distance = 1; distance <= JUMPS_FOLLOWED && (cursor = cursor_caller(cursor)).stack;
         distance++) {
        const struct step *step = cursor_step(cursor);
        struct account *to = *map_pair_slot(&pairing->accounts_by_function, step->function->index, 0);
        if (!to || to == from)
            continue;
        void **slot = map_pair_slot(&pairing->bundles_by_place,
                                    (uint64_t)from->function->index << 32 | to->function->index,
                                    (uint64_t)place_of_step(step) << 32 | distance << 1 | entry->side);
        if (!*slot) {
            *slot = NEW(struct bundle, from, to, .distance = distance);
            PUSH(pairing->bundles, *slot);
        }
        struct bundle *bundle = *slot;
        PUSH(bundle->entries, entry);
        bundle->change = change_sum(bundle->change, ledger_sum(pairing->ledger, (struct slice){entry, 1}));
    }
}

static bool shrinks(wide allocs, wide by)
{
    return allocs > 0 ? by < 0 && allocs + by > -allocs : by > 0 && allocs + by < -allocs;
}

static bool is_untouched(const struct bundle *bundle)
{
    EACH(entry, bundle->entries)
        if (cursor_step((*entry)->cursor)->function != bundle->from->function)
            return false;
    return true;
}

static bool hand_over(struct pairing *pairing, const struct bundle *bundle)
{
    const struct change opposite = change_negated(bundle->change);
    /* Where neither count is out of balance, equal sums are chance. */
    if (!shrinks(bundle->to->change.allocs, bundle->change.allocs) &&
        !shrinks(bundle->from->change.allocs, opposite.allocs))
        return false;
    size_t *unpaired = unpaired_lines(pairing, bundle->to, opposite);
    if (*unpaired == 0 || !is_untouched(bundle))
        return false;
    --*unpaired;
    bundle->to->change = change_sum(bundle->to->change, bundle->change);
    bundle->from->change = change_sum(bundle->from->change, opposite);
    EACH(entry, bundle->entries)
        for (unsigned i = 0; i < bundle->distance; i++)
            (*entry)->cursor = cursor_caller((*entry)->cursor);
    return true;
}

static void survey(struct pairing *pairing, struct account *account)
{
    const lines all = places_list(pairing->ledger, NULL, account->slice);
    EACH(line, all) {
        if (line->cancelled)
            continue;
        ++*unpaired_lines(pairing, account, line->change);
        for (size_t i = 0; i < line->slice.count; i++)
            bundle_entry(pairing, account, &line->slice.at[i]);
    }
    mem_free(all.at);
}

bool jumps_settle(const struct ledger *ledger, const accounts *open)
{
    struct pairing pairing = {.ledger = ledger};
    EACH(account, *open)
        *map_pair_slot(&pairing.accounts_by_function, account->function->index, 0) = account;
    EACH(account, *open)
        survey(&pairing, account);
    bool moved = false;
    EACH(bundle, pairing.bundles) {
        moved |= hand_over(&pairing, *bundle);
        mem_free((*bundle)->entries.at);
        mem_free(*bundle);
    }
    mem_free(pairing.bundles.at);
    map_free(&pairing.accounts_by_function);
    map_free(&pairing.bundles_by_place);
    map_free(&pairing.lines_by_sum);
    return moved;
}
