/* From the function outwards, the entries are narrowed by turns to one line and to one caller. */
#include "attribute/explain.h"

#include "attribute/places.h"

#include <math.h>

struct search {
    const struct ledger *ledger;
    const struct hunks *hunks;
    struct change goal;
    enum side side; /* whose lines are shown: head's, unless allocations have gone */
};

/* How far a change goes towards the goal, less how far it overshoots or goes the wrong way. */
static long double fit(const struct search *search, struct change change)
{
    const struct ledger towards = {.total = search->goal};
    return -ledger_weight(&towards, change_sum(search->goal, change_negated(change)));
}

/* Moves the entries of one line, and of its partner if it has one, to the front of the slice. */
static struct slice keep_lines(struct slice slice, const struct line *line, const struct line *partner)
{
    const uint32_t key = line->slice.at->key, other = partner ? partner->slice.at->key : key;
    size_t kept = 0;
    for (size_t i = 0; i < slice.count; i++)
        if (slice.at[i].key == key || slice.at[i].key == other) {
            const struct entry entry = slice.at[i];
            slice.at[i] = slice.at[kept];
            slice.at[kept++] = entry;
        }
    return (struct slice){slice.at, kept};
}

/* Of the lines that are left, the one that explains most: alone, as a new line would, or against the line of
 * the other side that has the same rank from the top or from the bottom, as an edited line would. */
static struct slice narrow_to_line(const struct search *search, struct slice slice)
{
    const lines all = places_list(search->ledger, search->hunks, slice);
    VECTOR(const struct line *) left[SIDES] = {0};
    EACH(line, all)
        if (!line->cancelled)
            PUSH(left[line->side], line);
    const size_t own = left[search->side].count, others = left[!search->side].count;
    const struct line *best = NULL, *best_partner = NULL;
    long double best_fit = -INFINITY;
    for (size_t i = 0; i < own; i++) {
        const struct line *line = left[search->side].at[i];
        const struct line *const partners[] = {
            i < others ? left[!search->side].at[i] : NULL,
            i + others >= own ? left[!search->side].at[i + others - own] : NULL, NULL};
        for (size_t j = 0; j < LENGTH(partners) - (own <= others); j++) {
            const long double score =
                fit(search, partners[j] ? change_sum(line->change, partners[j]->change) : line->change);
            if (!best || score > best_fit || (score == best_fit && line->changed && !best->changed)) {
                best_fit = score;
                best = line;
                best_partner = partners[j];
            }
        }
    }
    if (best)
        slice = keep_lines(slice, best, best_partner);
    mem_free(all.at);
    mem_free(left[BASE].at);
    mem_free(left[HEAD].at);
    return slice;
}

static const struct entry *heaviest(const struct search *search, struct slice slice)
{
    const struct entry *best = NULL;
    for (size_t i = 0; i < slice.count; i++)
        if (slice.at[i].side == search->side && (!best || slice.at[i].site->bytes > best->site->bytes))
            best = &slice.at[i];
    return best;
}

static struct slice narrow_to_caller(const struct search *search, struct slice slice)
{
    for (size_t i = 0; i < slice.count; i++) {
        slice.at[i].cursor = cursor_caller(slice.at[i].cursor);
        slice.at[i].key =
            slice.at[i].cursor.stack ? cursor_step(slice.at[i].cursor)->function->index : UINT32_MAX;
    }
    struct slice best = slice;
    long double best_fit = -INFINITY;
    for (slice_sort(slice); slice.count > 0;) {
        const struct slice same = slice_take(&slice);
        const long double score = fit(search, ledger_sum(search->ledger, same));
        if (score > best_fit && heaviest(search, same)) {
            best_fit = score;
            best = same;
        }
    }
    return best;
}

static void add_to_chain(struct culprit *culprit, const struct step *step)
{
    EACH(old, culprit->chain)
        if ((*old)->function == step->function)
            return;
    PUSH(culprit->chain, step);
}

static void find_changed_line(struct culprit *culprit, const struct hunks *hunks, const struct entry *entry)
{
    struct cursor cursor = {entry->cursor.code, entry->site->stack, 0};
    for (; hunks && cursor.stack && !culprit->changed_line; cursor = cursor_next(cursor)) {
        const struct step *step = cursor_step(cursor);
        culprit->changed_line = hunks_find(hunks, entry->side, step->file, step->line);
        culprit->changed_step = culprit->changed_line ? step : NULL;
    }
}

struct culprit explain(const struct ledger *ledger, const struct account *account, const struct hunks *hunks)
{
    const struct change change = account->change;
    struct search search = {ledger, hunks, change, change.allocs < 0 ? BASE : HEAD};
    if (!heaviest(&search, account->slice))
        search.side = search.side == BASE ? HEAD : BASE;

    struct culprit culprit = {.change = change, .side = search.side};
    const struct entry *entry;
    for (struct slice slice = account->slice;; slice = narrow_to_caller(&search, slice)) {
        slice = narrow_to_line(&search, slice);
        entry = heaviest(&search, slice);
        if (!entry->cursor.stack)
            break;
        add_to_chain(&culprit, cursor_step(entry->cursor));
    }
    find_changed_line(&culprit, hunks, entry);
    return culprit;
}
