/* Sums each repeat by function, and keeps the functions whose sums differ. */
#include "explain/blame/variation.h"

struct function_sums {
    const struct function *function;
    int64_t (*sums)[2]; /* for each repeat */
};

static int widest_first(const void *left, const void *right)
{
    const struct varying_function *a = left, *b = right;
    const int order = ORDER(b->high[0] - b->low[0], a->high[0] - a->low[0]);
    return order ? order : ORDER(b->high[1] - b->low[1], a->high[1] - a->low[1]);
}

static struct varying_function range_of(const struct function_sums *totals, enum side side, size_t count)
{
    struct varying_function variation = {totals->function, side, {INT64_MAX, INT64_MAX}, {0, 0}};
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 0; axis < 2; axis++) {
            const int64_t sum = totals->sums[i][axis];
            variation.low[axis] = sum < variation.low[axis] ? sum : variation.low[axis];
            variation.high[axis] = sum > variation.high[axis] ? sum : variation.high[axis];
        }
    return variation;
}

void variation_find(struct blame *blame, enum side side, const runs *repeats,
                    const struct window *const *found)
{
    struct map by_function = {0};
    VECTOR(struct function_sums *) all_totals = {0};
    for (size_t i = 0; i < repeats->count; i++)
        EACH_SITE(site, group, found[i]) {
            const struct function *function =
                cursor_source(cursor_blamed(&repeats->at[i]->stack_table, site->stack))->function;
            void **slot = map_pair_slot(&by_function, function->index, 0);
            if (!*slot) {
                *slot = NEW(struct function_sums, function, mem_alloc(repeats->count, sizeof(int64_t[2])));
                PUSH(all_totals, *slot);
            }
            const struct function_sums *totals = *slot;
            totals->sums[i][0] += site->allocs;
            totals->sums[i][1] += site->bytes;
        }
    EACH(totals, all_totals) {
        const struct varying_function variation = range_of(*totals, side, repeats->count);
        if (variation.low[0] != variation.high[0] || variation.low[1] != variation.high[1])
            PUSH(blame->varying, variation);
    }
    SORT(blame->varying, widest_first);
    map_free(&by_function);
}
