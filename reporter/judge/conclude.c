/* Counts the rows of each outcome, and sorts them by outcome and then by relative change. */
#include "judge/conclude.h"

#include <math.h>
#include <string.h>

enum rank {
    RANK_REGRESSED,
    RANK_ACCEPTED,
    RANK_UNSTABLE,
    RANK_LOOK,
    RANK_IMPROVED,
    RANK_UNMATCHED,
    RANK_QUIET
};

static enum rank rank_of(const struct row *row)
{
    if (row->regressed || row->accepted)
        return row->regressed ? RANK_REGRESSED : RANK_ACCEPTED;
    if (row_is_unstable(row))
        return RANK_UNSTABLE;
    if (row_is_worth_a_look(row) || row->is_excused)
        return RANK_LOOK;
    if (row_has_status(row, STATUS_IMPROVED))
        return RANK_IMPROVED;
    return row->presence == MATCHED ? RANK_QUIET : RANK_UNMATCHED;
}

/* The largest relative change of the kind that gave the row its rank. A rise from zero is infinite. */
static long double severity(const struct row *row, enum rank rank)
{
    const enum status status = rank == RANK_IMPROVED ? STATUS_IMPROVED : STATUS_REGRESSED;
    long double worst = 0;
    for (enum axis axis = 0; axis < AXES && rank < RANK_UNMATCHED; axis++) {
        const struct axis_result *axis_result = &row->axes[axis];
        if (axis_result->status != status && !(rank == RANK_LOOK && axis_result->worth_a_look))
            continue;
        const long double base = amount_value(axis_result->amounts[BASE]);
        worst = fmaxl(worst, base == 0 ? INFINITY : fabsl(axis_result_change(axis_result) / base));
    }
    return worst;
}

struct ranked {
    long double severity;
    struct row *row;
    enum rank rank;
    uint32_t position;
};

static int worst_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    return a->severity != b->severity ? ORDER(b->severity, a->severity) : ORDER(a->position, b->position);
}

static bool improved_on_a_gate(const struct row *row, const struct rules *rules)
{
    for (enum axis axis = 0; axis < AXES; axis++)
        if (rules->gates[axis] && row->axes[axis].status == STATUS_IMPROVED)
            return true;
    return false;
}

void verdict_conclude_again(struct verdict *verdict)
{
    VECTOR(struct ranked) order = {0};
    memset(&verdict->counts, 0, sizeof verdict->counts);
    EACH(each, verdict->rows) {
        struct row *row = *each;
        const bool rose = row_has_status(row, STATUS_REGRESSED) || row->has_failing_waste;
        row->accepted = (rose || row->presence == REMOVED) &&
                        (row->accepted || name_matches_any(&row->name, &verdict->rules->accepts));
        row->regressed = rose && !row->accepted;
        verdict->counts.matched += row->presence == MATCHED;
        verdict->counts.added += row->presence == ADDED;
        verdict->counts.removed += row->presence == REMOVED;
        verdict->counts.regressed += row->regressed;
        verdict->counts.accepted += row->accepted;
        verdict->counts.unstable += row_is_unstable(row);
        verdict->counts.improved += !rose && improved_on_a_gate(row, verdict->rules);
        const enum rank rank = rank_of(row);
        PUSH(order, (struct ranked){severity(row, rank), row, rank, order.count});
    }
    SORT(order, worst_first);
    for (size_t i = 0; i < order.count; i++)
        verdict->rows.at[i] = order.at[i].row;
    mem_free(order.at);
    verdict->result = verdict->counts.regressed > 0  ? RESULT_REGRESSED
                      : verdict->counts.improved > 0 ? RESULT_IMPROVED
                                                     : RESULT_NEUTRAL;
}

void verdict_conclude(struct verdict *verdict)
{
    for (uint32_t i = 0; i < verdict->rows.count; i++)
        verdict->rows.at[i]->index = i;
    verdict_conclude_again(verdict);
}

struct verdict *verdict_copy(const struct verdict *original)
{
    struct verdict *verdict = mem_copy(original, sizeof *original);
    verdict->rows = (rows){0};
    verdict->notes = (strings){0};
    EACH(row, original->rows)
        PUSH(verdict->rows, mem_copy(*row, sizeof **row));
    EACH(note, original->notes)
        PUSH(verdict->notes, *note);
    return verdict;
}

void row_let_pass(struct row *row, enum axis axis)
{
    if (row->axes[axis].status == STATUS_REGRESSED) {
        row->axes[axis].status = STATUS_NEUTRAL;
        row->axes[axis].worth_a_look = true;
    }
}

void row_excuse(struct row *row, const char *why)
{
    row->why = why;
    row->is_excused = true;
    for (enum axis axis = 0; axis < AXES; axis++)
        row_let_pass(row, axis);
}
