#include "attribute/blame.h"

#include "attribute/explain.h"
#include "attribute/flame.h"
#include "attribute/wavers.h"

/* Up to here, sums of figures times ops fit in 128 bits. */
#define OPS_LIMIT (INT64_C(1) << 60)

struct stage {
    const runs *sides;
    const struct inquiry *inquiry;
    struct map *by_name[SIDES]; /* for each run, where they are not the verdict's own */
    bool has_net;
};

/* The row's window in each run of a side, or NULL if any lacks it. */
static const struct window *const *find_windows(const struct stage *stage, const struct row *row,
                                                enum side side)
{
    if (!row->repeats[side] || !stage->by_name[side])
        return row->repeats[side];
    const struct window **found = mem_alloc(stage->sides[side].count, sizeof(struct window *));
    for (size_t i = 0; i < stage->sides[side].count; i++)
        if (!(found[i] = map_get(&stage->by_name[side][i], row->repeats[side][0]->name.full)))
            return NULL;
    return found;
}

/* The repeat whose figures the row shows, or else the first. */
static size_t shown_repeat(const struct row *row, enum side side, const struct window *const *found,
                           size_t count)
{
    while (--count > 0 && &found[count]->figures != row->figures[side])
        continue;
    return count;
}

static struct change total_change(const struct row *row, const struct ledger *ledger, bool is_whole)
{
    struct change total = {0};
    for (enum side side = is_whole ? HEAD : BASE; side < SIDES; side++) {
        const struct figures *figures = row->figures[side];
        const wide weight = ledger->weights[side];
        if (figures)
            total = change_sum(total, (struct change){weight * figures->allocs, weight * figures->bytes,
                                                      ledger->has_net ? weight * figures->net : 0});
    }
    return total;
}

static int largest_first(const void *left, const void *right)
{
    const struct account *a = left, *b = right;
    const int order = ORDER(b->weight, a->weight);
    return order ? order : ORDER(a->function->index, b->function->index);
}

static struct blame *blame_row(const struct stage *stage, const struct row *row, bool is_whole)
{
    const bool both = !is_whole && row->figures[BASE] && row->figures[HEAD];
    if (both && (row->figures[BASE]->ops > OPS_LIMIT || row->figures[HEAD]->ops > OPS_LIMIT))
        return NULL;
    struct blame *blame =
        NEW(struct blame, .scale = both ? row->figures[BASE]->ops : 1, .has_net = stage->has_net,
            .is_whole = is_whole, .flame = stage->inquiry->wants_flames ? NEW(struct flame) : NULL);
    struct ledger ledger = {.weights = {both ? -row->figures[HEAD]->ops : -1, blame->scale},
                            .has_net = stage->has_net};
    blame->total = ledger.total = total_change(row, &ledger, is_whole);
    for (enum side side = 0; side < SIDES; side++) {
        const struct window *const *found = find_windows(stage, row, side);
        if (!found && row->repeats[side])
            return NULL;
        if (!found)
            continue;
        const size_t repeat = shown_repeat(row, side, found, stage->sides[side].count);
        const struct run *run = stage->sides[side].at[repeat];
        EACH_SITE(site, group, found[repeat])
            PUSH(ledger.entries, (struct entry){site, cursor_blamed(&run->code, site->stack), .side = side});
        if (blame->flame)
            flame_add(blame->flame, side, run, found[repeat]);
        if (row_is_unstable(row) && (side == HEAD || stage->sides[BASE].at != stage->sides[HEAD].at))
            wavers_find(blame, side, &stage->sides[side], found);
    }
    accounts open = netting_settle(&ledger, blame);
    EACH(account, open)
        account->weight = ledger_weight(&ledger, account->change);
    SORT(open, largest_first);
    EACH(account, open)
        PUSH(blame->culprits, explain(&ledger, account, stage->inquiry->hunks));
    mem_free(open.at);
    mem_free(ledger.entries.at);
    return blame;
}

static struct map *index_windows(const runs *side)
{
    struct map *maps = mem_alloc(side->count, sizeof *maps);
    EACH(run, *side)
        EACH(window, (*run)->windows)
            if (!(*window)->problem)
                *map_slot(&maps[run - side->at], (*window)->name.full) = *window;
    return maps;
}

void blame_verdict(struct verdict *verdict, const runs sides[SIDES], const struct inquiry *inquiry)
{
    struct stage stage = {sides, inquiry, .has_net = true};
    bool cut_off = false;
    for (enum side side = 0; side < SIDES; side++) {
        EACH(run, sides[side]) {
            if ((*run)->stacks == STACKS_OFF)
                return;
            stage.has_net &= (*run)->stacks == STACKS_LIVE;
            cut_off |= code_has_cut_off_stack(&(*run)->code);
        }
        if (sides[side].at != verdict->runs[side].at)
            stage.by_name[side] = index_windows(&sides[side]);
    }
    if (cut_off)
        verdict_note(verdict, "%s", cut_off_note);
    EACH(row, verdict->rows)
        (*row)->blame = blame_row(&stage, *row, verdict->budget != NULL);
}

struct change blame_rest(const struct blame *blame, size_t shown)
{
    struct change rest = blame->total;
    for (size_t i = 0; i < shown && i < blame->culprits.count; i++)
        rest = change_sum(rest, change_negated(blame->culprits.at[i].change));
    return rest;
}
