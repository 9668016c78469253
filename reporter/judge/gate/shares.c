/* Sums each function's shares over the windows, and sets those sums against the accepted amounts. */
#include "judge/gate/shares.h"

#include "base/text.h"

#include <math.h>

/* Amounts are fractions where the sides ran different ops. This much is only an error of rounding. */
#define ROUNDING 1e-6L

long double shares_accepted(const shares *list, enum axis axis)
{
    long double sum = 0;
    EACH(share, *list)
        sum += share->rise->accepted_by ? share->amounts[axis] + ROUNDING : 0;
    return sum;
}

long double shares_noise(const struct row *row, enum axis axis)
{
    const struct range *ranges = row->axes[axis].ranges;
    if (!ranges)
        return 0;
    return (amount_change(ranges[BASE].low, ranges[BASE].high) +
            amount_change(ranges[HEAD].low, ranges[HEAD].high)) *
           (long double)row->axes[axis].amounts[HEAD].ops;
}

static struct function_rise *rise_named(struct rise_table *table, const char *function)
{
    void **slot = map_slot(&table->by_function, function);
    if (!*slot) {
        *slot = NEW(struct function_rise, .function = function);
        PUSH(table->rises, *slot);
        *map_slot(&table->by_plain_name, text_plain(function)) = *slot;
    }
    return *slot;
}

static void add_cause(struct rise_table *table, const struct cause *cause, const struct cause_window *window)
{
    struct share share = {rise_named(table, cause->name), .causal = window};
    EACH_SITE_AXIS(axis)
        share.amounts[axis] = fmaxl(0, cause_amount(&window->amounts, axis));
    PUSH(table->by_row[window->row->index], share);
}

static void add_rest(struct rise_table *table, const struct row *row)
{
    shares *list = &table->by_row[row->index];
    struct share rest = {0};
    bool is_needed = false;
    EACH_SITE_AXIS(axis) {
        long double left =
            row->axes[axis].status == STATUS_REGRESSED ? row_change(row, axis) - shares_noise(row, axis) : 0;
        EACH(share, *list)
            left -= share->amounts[axis];
        rest.amounts[axis] = left > ROUNDING ? left : 0;
        is_needed |= left > ROUNDING;
    }
    if (is_needed) {
        rest.rise = rise_named(table, REST_NAME);
        PUSH(*list, rest);
    }
}

static const char *accept_value(const struct function_rise *rise)
{
    strings words = {0};
    PUSH(words, text_plain(rise->function));
    EACH_SITE_AXIS(axis)
        if (rise->amounts[axis] > 0)
            PUSH(words, text_format("+%jd %s", (intmax_t)rise->amounts[axis], axis_units[axis]));
    if (words.count == 1)
        PUSH(words, "+0 allocs");
    return text_join(&words, " ");
}

/* Every line gives a whole rise since the base, so the lines for one function do not add up. The largest
 * amount on each axis holds. */
static void apply_acceptances(const struct rise_table *table, const struct rules *rules)
{
    struct map covered = {0}; /* for each rise, a bit for each axis */
    EACH(acceptance, rules->acceptances) {
        struct function_rise *rise =
            acceptance->function ? map_get(&table->by_plain_name, acceptance->function) : NULL;
        if (!rise || rise->accepted_by)
            continue;
        void **slot = map_slot(&covered, rise->function);
        uintptr_t axes = (uintptr_t)*slot;
        EACH_SITE_AXIS(axis)
            if ((long double)rise->amounts[axis] - rise->noise[axis] <=
                (long double)acceptance->amounts[axis])
                axes |= 1U << axis;
        *slot = (void *)axes;
        rise->accepted_by = axes == (1U << SITE_AXES) - 1 ? acceptance : NULL;
    }
    map_free(&covered);
}

struct sums {
    long double amounts[SITE_AXES], leaked;
};

static void sum_rises(struct rise_table *table, const struct verdict *verdict)
{
    struct map by_rise = {0};
    EACH(row, verdict->rows)
        EACH(share, table->by_row[(*row)->index]) {
            void **slot = map_pair_slot(&by_rise, (uintptr_t)share->rise, 0);
            struct sums *sums = *slot = *slot ? *slot : NEW(struct sums);
            sums->leaked += share->causal ? share->causal->waste[WASTE_LEAK].bytes : 0;
            EACH_SITE_AXIS(axis) {
                if (verdict->budget ? (*row)->axes[axis].status == STATUS_NONE : !verdict->rules->gates[axis])
                    continue;
                sums->amounts[axis] += share->amounts[axis];
                share->rise->noise[axis] += share->amounts[axis] > 0 ? shares_noise(*row, axis) : 0;
                /* A leak is held even if its window frees as much of something else. */
                const long double amount = fmaxl(sums->amounts[axis], axis == AXIS_NET ? sums->leaked : 0);
                share->rise->amounts[axis] = (int64_t)fminl(ceill(amount - ROUNDING), 0x1p62L);
            }
        }
    map_free(&by_rise);
}

struct rise_table shares_find(const struct verdict *verdict, const struct explanation *explanation)
{
    struct rise_table table = {.by_row = mem_alloc(verdict->rows.count, sizeof(shares))};
    bool *can_fail = mem_alloc(verdict->rows.count, sizeof *can_fail);
    EACH(row, verdict->rows)
        can_fail[(*row)->index] =
            (*row)->regressed || (verdict->rules->gates_waste && !(*row)->is_tool && !(*row)->is_excused &&
                                  !name_matches_any(&(*row)->name, &verdict->rules->accepts));
    if (explanation->causes)
        EACH(cause, explanation->causes->list)
            EACH(window, cause->windows)
                if (can_fail[window->row->index])
                    add_cause(&table, cause, window);
    mem_free(can_fail);
    EACH(row, verdict->rows)
        if (table.by_row[(*row)->index].count > 0)
            add_rest(&table, *row);
    sum_rises(&table, verdict);
    EACH(rise, table.rises)
        (*rise)->accept_value = accept_value(*rise);
    apply_acceptances(&table, verdict->rules);
    return table;
}
