#include "attribute/wavers.h"

struct tally {
    const struct function *function;
    int64_t (*sums)[2]; /* for each repeat */
};

static int widest_first(const void *left, const void *right)
{
    const struct waver *a = left, *b = right;
    const int order = ORDER(b->high[0] - b->low[0], a->high[0] - a->low[0]);
    return order ? order : ORDER(b->high[1] - b->low[1], a->high[1] - a->low[1]);
}

static struct waver range_of(const struct tally *tally, enum side side, size_t count)
{
    struct waver waver = {tally->function, side, {INT64_MAX, INT64_MAX}, {0, 0}};
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 0; axis < 2; axis++) {
            const int64_t sum = tally->sums[i][axis];
            waver.low[axis] = sum < waver.low[axis] ? sum : waver.low[axis];
            waver.high[axis] = sum > waver.high[axis] ? sum : waver.high[axis];
        }
    return waver;
}

void wavers_find(struct blame *blame, enum side side, const runs *repeats, const struct window *const *found)
{
    struct map by_function = {0};
    VECTOR(struct tally *) tallies = {0};
    for (size_t i = 0; i < repeats->count; i++)
        EACH_SITE(site, group, found[i]) {
            const struct function *function =
                cursor_step(cursor_blamed(&repeats->at[i]->code, site->stack))->function;
            void **slot = map_pair_slot(&by_function, function->index, 0);
            if (!*slot) {
                *slot = NEW(struct tally, function, mem_alloc(repeats->count, sizeof(int64_t[2])));
                PUSH(tallies, *slot);
            }
            const struct tally *tally = *slot;
            tally->sums[i][0] += site->allocs;
            tally->sums[i][1] += site->bytes;
        }
    EACH(tally, tallies) {
        const struct waver waver = range_of(*tally, side, repeats->count);
        if (waver.low[0] != waver.high[0] || waver.low[1] != waver.high[1])
            PUSH(blame->wavers, waver);
    }
    SORT(blame->wavers, widest_first);
    map_free(&by_function);
}
