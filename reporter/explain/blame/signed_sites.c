/* Sorts, sums and ranks signed entries. */
#include "explain/blame/signed_sites.h"

#include "explain/profile/waste.h"

#include <math.h>

static int by_key(const void *left, const void *right)
{
    return ORDER(((const struct signed_site *)left)->key, ((const struct signed_site *)right)->key);
}

void site_range_sort(struct site_range range)
{
    for (size_t i = 1; i < range.count; i++)
        if (range.at[i].key < range.at[i - 1].key) {
            vector_sort(range.at, range.count, sizeof *range.at, by_key);
            return;
        }
}

struct site_range site_range_take(struct site_range *range)
{
    struct site_range taken = {range->at, 1};
    while (taken.count < range->count && taken.at[taken.count].key == taken.at[0].key)
        taken.count++;
    *range = (struct site_range){range->at + taken.count, range->count - taken.count};
    return taken;
}

const struct signed_site *site_range_heaviest(struct site_range range, enum side side)
{
    const struct signed_site *best = NULL;
    for (size_t i = 0; i < range.count; i++)
        if (range.at[i].side == side && (!best || range.at[i].site->bytes > best->site->bytes))
            best = &range.at[i];
    return best;
}

struct change site_range_sum(struct site_range range)
{
    struct change sum = {0};
    for (size_t i = 0; i < range.count; i++)
        sum = change_sum(sum, range.at[i].change);
    return sum;
}

/* Adds an entry that has no allocations of its own. */
static void add_figure(struct signed_sites *sites, struct signed_site entry, const struct run *run,
                       uint32_t stack)
{
    entry.site = NEW(struct site, .stack = stack);
    entry.cursor = cursor_blamed(&run->stack_table, stack);
    PUSH(sites->list, entry);
}

void signed_sites_add(struct signed_sites *sites, enum side side, const struct run *run,
                      const struct window *window)
{
    USE_ARENA(sites->scratch);
    const struct blame *blame = sites->blame;
    const int128 weight = sites->weights[side], scale = side == BASE ? -blame->scale : blame->scale;
    if (side == HEAD)
        sites->head_stacks = &run->stack_table;
    EACH_SITE(site, group, window)
        PUSH(sites->list,
             (struct signed_site){{weight * site->allocs, weight * site->bytes,
                                   .net = blame->has_net ? weight * (site->bytes - site->freed_bytes) : 0},
                                  site,
                                  .cursor = cursor_blamed(&run->stack_table, site->stack),
                                  .side = side});
    if (blame->has_peak)
        EACH(held, window_history(window)->at_peak)
            if (held->stack && held->bytes != 0)
                add_figure(sites, (struct signed_site){{.peak = scale * held->bytes}, .side = side}, run,
                           held->stack);
    const wastes found = blame->has_waste ? waste_in_window(sites->scratch, run, window) : (wastes){0};
    EACH(waste, found)
        if (waste->kind != WASTE_POOL && waste->stack)
            add_figure(sites,
                       (struct signed_site){{.leaked = waste->kind == WASTE_LEAK ? weight * waste->bytes : 0},
                                            .waste = waste,
                                            .side = side,
                                            .is_base_waste = side == BASE},
                       run, waste->stack);
}

bool signed_sites_has_change(const struct signed_sites *sites, struct change change)
{
    return sites->blame->explains[AXIS_PEAK] ? !change_is_zero(change) : !change_is_zero_but_for_peak(change);
}

static long double share_towards(const struct signed_sites *sites, struct change change, enum axis axis)
{
    return sites->sizes[axis] > 0 ? blame_towards(sites->blame, change, axis) / sites->sizes[axis] : 0;
}

struct rank signed_sites_rank(const struct signed_sites *sites, struct change change)
{
    struct rank rank = {0};
    EACH_SITE_AXIS(axis) {
        rank.towards += share_towards(sites, change, axis);
        if (sites->sizes[axis] > 0 && (axis != AXIS_PEAK || sites->blame->explains[axis]))
            rank.size += fabsl(blame_value(sites->blame, change_on(change, axis))) / sites->sizes[axis];
    }
    return rank;
}

enum axis signed_sites_axis(const struct signed_sites *sites, struct change change)
{
    const long double direction = signed_sites_rank(sites, change).towards < 0 ? -1 : 1;
    enum axis best = sites->blame->is_whole && change.bytes != 0 ? AXIS_BYTES : AXIS_ALLOCS;
    while (best < AXIS_PEAK && change_on(change, best) == 0)
        best++;
    /* Allocations are preferred to bytes, being easier to reason about, unless a later axis has twice the
     * share. */
    EACH_SITE_AXIS(axis)
        if (direction * share_towards(sites, change, axis) >
            2 * fmaxl(direction * share_towards(sites, change, best), 0))
            best = axis;
    return best;
}

static struct change made_positive(struct change change)
{
    const int128 first = change.allocs ? change.allocs : change.bytes ? change.bytes : change.net;
    return first < 0 ? change_negated(change) : change;
}

int change_order(struct change a, struct change b)
{
    a = made_positive(a);
    b = made_positive(b);
    return a.allocs != b.allocs ? ORDER(a.allocs, b.allocs)
           : a.bytes != b.bytes ? ORDER(a.bytes, b.bytes)
                                : ORDER(a.net, b.net);
}
