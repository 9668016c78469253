/* Sums the origins of many windows by the place that they name. */
#include "explain/blame/causes.h"

#include "explain/blame/origins/kinds.h"

#include <math.h>
#include <string.h>

/* A cause while it is being summed. */
struct tally {
    struct cause cause;
    long double towards[SITE_AXES]; /* the sum of blame_towards over its windows */
    long double weight;
    size_t order;
    bool rose, has_waste;
    bool comes_first; /* under --gate waste, a cause with waste comes before the others */
};

struct tallies {
    VECTOR(struct tally *) list;
    struct map by_place;
};

static struct tally *tally_for(struct tallies *tallies, const struct origin *origin)
{
    /* A changed declaration is one cause, however many functions allocate by it. */
    const bool is_declaration = origin->declaration && origin->mark == MARK_NONE;
    void **slot =
        map_pair_slot(&tallies->by_place, is_declaration,
                      is_declaration ? (uintptr_t)origin->declaration : origin->chain.at[0]->function->index);
    if (!*slot) {
        *slot = NEW(struct tally, .cause = {.has_net = true, .has_peak = true}, .order = tallies->list.count);
        PUSH(tallies->list, *slot);
    }
    return *slot;
}

static void add_origin(struct tally *tally, const struct row *row, const struct blame *blame,
                       const struct origin *origin)
{
    struct cause *cause = &tally->cause;
    cause->has_other_functions |=
        cause->windows.count > 0 &&
        cause->windows.at->origin->chain.at[0]->function != origin->chain.at[0]->function;
    if (cause->windows.count == 0 || cause->windows.at[cause->windows.count - 1].row != row)
        PUSH(cause->windows, (struct cause_window){.row = row, .blame = blame, .origin = origin});
    struct cause_window *window = &cause->windows.at[cause->windows.count - 1];
    cause_amounts_add(&window->amounts, cause_amounts_of(blame, origin->change));
    cause_amounts_add(&cause->amounts, cause_amounts_of(blame, origin->change));
    for (size_t kind = 0; origin->waste && kind < WASTE_KINDS; kind++) {
        new_waste_add(&window->waste[kind], &origin->waste[kind]);
        new_waste_add(&cause->waste[kind], &origin->waste[kind]);
    }
    tally->has_waste |= origin->waste != NULL;
    tally->rose |= blame_is_rise(blame, origin->change);
    cause->has_net &= blame->has_net;
    cause->has_peak &= blame->has_peak;
    EACH_SITE_AXIS(axis)
        tally->towards[axis] += blame_towards(blame, origin->change, axis);
}

/* A cause's weight is its share of all the causes' change, summed over the axes. */
static void weigh(struct tallies *tallies)
{
    long double totals[SITE_AXES] = {0};
    EACH(tally, tallies->list)
        for (size_t axis = 0; axis < SITE_AXES; axis++)
            totals[axis] += fabsl((*tally)->towards[axis]);
    EACH(each, tallies->list) {
        struct tally *tally = *each;
        for (size_t axis = SITE_AXES; axis-- > 0;)
            if (tally->towards[axis] != 0) {
                tally->cause.explains[axis] = true;
                tally->weight += tally->towards[axis] / totals[axis];
                tally->cause.axis = tally->towards[axis] > 0 ? (enum axis)axis : tally->cause.axis;
            }
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct tally *a = *(struct tally *const *)left, *b = *(struct tally *const *)right;
    if (a->comes_first != b->comes_first)
        return ORDER(b->comes_first, a->comes_first);
    return a->weight != b->weight ? ORDER(b->weight, a->weight) : ORDER(a->order, b->order);
}

static int largest_window_first(const void *left, const void *right)
{
    const struct cause_window *a = left, *b = right;
    return a->size != b->size ? ORDER(b->size, a->size) : strcmp(a->row->key, b->row->key);
}

static struct cause finished(const struct tally *tally)
{
    struct cause cause = tally->cause;
    EACH(window, cause.windows)
        window->size = fabsl(cause_amount(&window->amounts, cause.axis));
    SORT(cause.windows, largest_window_first);
    cause.origin = cause.windows.at[0].origin;
    cause.name = cause.origin->chain.at[0]->function->name;
    cause.kind = tally->rose || tally->has_waste ? kind_of_rise(&cause) : CAUSE_FALL;
    return cause;
}

/* Whether the origins differ from the window's first rows, in their functions or their figures. */
static bool says_more_than_rows(const struct blame *blame)
{
    for (size_t i = 0; i < blame->origins.count; i++) {
        const struct origin *origin = blame->origins.at[i];
        const struct function_delta *delta = i < blame->deltas.count ? &blame->deltas.at[i] : NULL;
        if (!delta || origin->chain.at[0]->function != delta->chain.at[0]->function ||
            !change_is_zero_but_for_peak(change_sum(origin->change, change_negated(delta->change))))
            return true;
    }
    return false;
}

static bool explains_result(const struct verdict *verdict, const struct row *row, const struct blame *blame)
{
    if (row->accepted && !verdict->budget && row_has_status(row, STATUS_REGRESSED))
        return true;
    if (verdict->result == RESULT_REGRESSED || verdict->budget)
        return row->regressed;
    if (row_is_unstable(row) || row->presence != MATCHED || row->why || row->is_tool)
        return false;
    return verdict->result == RESULT_IMPROVED ? row_has_status(row, STATUS_IMPROVED) && !row->accepted
                                              : row_is_notable(row) || blame->fell_unjudged;
}

void causes_select(const struct verdict *verdict, const struct row *row, struct blame *blame)
{
    bool is_listed = explains_result(verdict, row, blame);
    if (!is_listed && verdict->rules->gates_waste && !row->is_tool && !row->is_excused &&
        !row_is_unstable(row)) {
        uint32_t kept = 0;
        EACH(origin, blame->origins)
            if ((*origin)->waste)
                blame->origins.at[kept++] = *origin;
        blame->origins.count = kept;
        is_listed = true;
    }
    blame->has_causes = is_listed && !blame->is_whole && blame->origins.count > 0;
}

const struct causes *causes_find(const struct verdict *verdict, const struct blame *const *blames)
{
    struct causes causes = {.leads = verdict->budget && verdict->counts.regressed > 0};
    struct tallies tallies = {0};
    size_t origin_count = 0;
    EACH(each, verdict->rows) {
        const struct row *row = *each;
        const struct blame *blame = blames[row->index];
        if (!blame || !blame->has_causes)
            continue;
        EACH(origin, blame->origins)
            add_origin(tally_for(&tallies, *origin), row, blame, *origin);
        origin_count += blame->origins.count;
        causes.window_count++;
        if (row->presence == MATCHED)
            cause_amounts_add(&causes.rest, cause_amounts_of(blame, blame_without_origins(blame)));
        causes.leads |= causes.window_count > 1 || says_more_than_rows(blame) ||
                        (verdict->rules->gates_waste && !row->regressed);
    }
    causes.leads |= tallies.list.count < origin_count;
    weigh(&tallies);
    EACH(tally, tallies.list)
        (*tally)->comes_first = verdict->rules->gates_waste && (*tally)->has_waste;
    SORT(tallies.list, heaviest_first);
    EACH(tally, tallies.list)
        PUSH(causes.list, finished(*tally));
    map_free(&tallies.by_place);
    return causes.list.count > 0 ? mem_copy(&causes, sizeof causes) : NULL;
}
