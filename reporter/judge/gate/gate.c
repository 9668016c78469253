/* Judges each window that rose twice, without and with the accepted causes. It is accepted if it fails only
 * the first time. */
#include "judge/gate/gate.h"

#include "base/text.h"
#include "judge/conclude.h"
#include "judge/gate/accept_notes.h"

#include <math.h>

/* The limits of --gate waste. The first two are for one window, and the others for all the windows together.
 */
enum { WASTED_BLOCKS = 8, UNWRITTEN_BYTES = 4 << 10, TOTAL_ALLOCS = 100, TOTAL_BYTES = 100 << 10 };

/* One of the two passes. */
struct pass {
    const struct rules *rules;
    bool is_final; /* it leaves the accepted causes out, and marks what still fails */
    bool total_fails[SITE_AXES];
    strings windows_to_accept; /* the keys of those that fail and have no causes */
};

static bool counts(const struct pass *pass, const struct share *share)
{
    return !pass->is_final || !share->rise->accepted_by;
}

static long double change_left(const struct pass *pass, const struct row *row, const shares *list,
                               enum axis axis)
{
    return row_change(row, axis) - (pass->is_final ? shares_accepted(list, axis) : 0);
}

/* How much of a share's new waste counts towards each limit of one window. */
enum limit { LIMIT_LEAK, LIMIT_BLOCKS, LIMIT_UNWRITTEN, LIMITS };

static long double waste_towards(const struct share *share, enum limit limit)
{
    long double sum = 0;
    for (enum waste_kind kind = 0; kind < WASTE_POOL && share->causal; kind++) {
        const long double allocs = share->causal->waste[kind].allocs,
                          bytes = share->causal->waste[kind].bytes;
        if (kind == WASTE_LEAK)
            sum += limit == LIMIT_LEAK ? allocs + bytes : 0;
        else if (limit == LIMIT_BLOCKS)
            sum += allocs;
        else if (limit == LIMIT_UNWRITTEN && (kind == WASTE_UNUSED || kind == WASTE_OVERSIZED))
            sum += bytes;
    }
    return sum;
}

static bool fails_for_waste(const struct pass *pass, const shares *list)
{
    static const long double least[LIMITS] = {1, WASTED_BLOCKS, UNWRITTEN_BYTES};
    bool fails = false;
    for (enum limit limit = 0; limit < LIMITS; limit++) {
        long double sum = 0;
        EACH(share, *list)
            sum += counts(pass, share) ? waste_towards(share, limit) : 0;
        fails |= sum >= least[limit];
        EACH(share, *list)
            if (pass->is_final && sum >= least[limit] && counts(pass, share) &&
                waste_towards(share, limit) > 0)
                share->rise->fails = true;
    }
    return fails;
}

static bool is_exact_on(const struct rules *rules, enum axis axis)
{
    return !rules->gates_waste || rules->named_gates[axis];
}

static bool fails_on_axis(const struct pass *pass, const struct row *row, const shares *list, enum axis axis)
{
    const bool has_sites = axis <= AXIS_PEAK;
    if (row->axes[axis].status != STATUS_REGRESSED ||
        !(is_exact_on(pass->rules, axis) || (has_sites && pass->total_fails[axis])))
        return false;
    if (has_sites && pass->is_final && shares_accepted(list, axis) > 0 &&
        change_left(pass, row, list, axis) - shares_noise(row, axis) <=
            fabsl(row_base(row, axis)) * pass->rules->alloc_threshold / 100)
        return false;
    if (pass->is_final && has_sites)
        EACH(share, *list)
            share->rise->fails |= counts(pass, share) && share->amounts[axis] > 0;
    return true;
}

static bool fails(struct pass *pass, const struct row *row, const shares *list)
{
    bool any = pass->rules->gates_waste && fails_for_waste(pass, list), has_no_cause = false;
    for (enum axis axis = 0; axis < AXES; axis++)
        if (fails_on_axis(pass, row, list, axis)) {
            any = true;
            has_no_cause |= axis > AXIS_PEAK || list->count == 0;
        }
    if (has_no_cause)
        PUSH(pass->windows_to_accept, row->name.key);
    return any;
}

static bool is_in_total(const struct row *row)
{
    return row->figures[BASE] && row->figures[HEAD] && !row->is_excused && !row->is_tool;
}

/* A window that only varies from run to run adds nothing to the change. */
static bool has_moved(const struct row *row, enum axis axis)
{
    return row->axes[axis].status != STATUS_NONE && row->axes[axis].status != STATUS_UNSTABLE;
}

static struct totals totals_of(const struct verdict *verdict)
{
    struct totals totals = {0};
    EACH(row, verdict->rows)
        for (enum axis axis = 0; axis <= AXIS_NET && is_in_total(*row); axis++) {
            totals.base[axis] += row_base(*row, axis);
            totals.change[axis] += has_moved(*row, axis) ? row_change(*row, axis) : 0;
        }
    return totals;
}

static void judge_totals(struct pass *pass, const struct verdict *verdict, const struct totals *totals,
                         const struct rise_table *table)
{
    for (enum axis axis = 0; axis <= AXIS_NET && pass->rules->gates_waste; axis++) {
        long double change = totals->change[axis];
        EACH(row, verdict->rows)
            if (is_in_total(*row) && (*row)->axes[axis].status == STATUS_REGRESSED)
                change -= (*row)->accepted
                              ? row_change(*row, axis)
                              : row_change(*row, axis) -
                                    fmaxl(0, change_left(pass, *row, &table->by_row[(*row)->index], axis));
        pass->total_fails[axis] = change > (axis == AXIS_ALLOCS ? TOTAL_ALLOCS : TOTAL_BYTES) &&
                                  change > fabsl(totals->base[axis]) * pass->rules->total_threshold / 100;
    }
}

static bool has_sites_that_rose(const struct row *row)
{
    return row->axes[AXIS_ALLOCS].status == STATUS_REGRESSED ||
           row->axes[AXIS_BYTES].status == STATUS_REGRESSED || row->axes[AXIS_NET].status == STATUS_REGRESSED;
}

/* Leaks are found as a process exits, so one that is killed or that execs is not searched for them. */
static bool were_leaks_checked(const struct blame *blame)
{
    EACH(part, blame->windows[HEAD]->parts)
        if ((*part)->figures.net > 0 && !(*part)->image->checked_leaks)
            return false;
    return true;
}

static bool was_searched(const struct row *row, const struct blame *blame)
{
    return blame && blame->has_waste &&
           (row->axes[AXIS_NET].status != STATUS_REGRESSED || were_leaks_checked(blame));
}

/* The first window that rose and was not searched for waste, or NULL. */
static const struct row *first_without_evidence(const struct verdict *verdict,
                                                const struct explanation *explanation)
{
    EACH(row, verdict->rows)
        if ((*row)->regressed && has_sites_that_rose(*row) &&
            !was_searched(*row, explanation_blame(explanation, *row)))
            return *row;
    return NULL;
}

/* A block that base keeps and head loses changes no figure, so a window that passes needs the search too. */
static void note_unsearched(struct decision *decision, const struct explanation *explanation)
{
    EACH(row, decision->verdict->rows) {
        const struct blame *blame = explanation_blame(explanation, *row);
        if (!(*row)->figures[HEAD] || (*row)->figures[HEAD]->net <= 0 || (*row)->is_tool ||
            (blame && blame->has_waste && were_leaks_checked(blame)))
            continue;
        PUSH(decision->notes,
             text_format("%s keeps memory, and was not searched for leaks; %s", text_cut((*row)->key, 200),
                         blame && blame->has_waste ? "its process did not exit, or could not be searched"
                                                   : "that needs --stacks=waste on both sides"));
        return;
    }
}

static void revise_row(struct pass *first, struct pass *second, struct row *row, const shares *list)
{
    if (!row->regressed && list->count == 0)
        return;
    const bool failed = fails(first, row, list);
    row->accepted = !fails(second, row, list) && failed;
    for (enum axis axis = 0; axis < AXES && !failed; axis++)
        row_let_pass(row, axis);
    row->has_failing_waste = first->rules->gates_waste && fails_for_waste(first, list);
}

static void add_kinds(struct decision *decision, const shares *list)
{
    EACH(share, *list)
        for (enum waste_kind kind = 0; kind < WASTE_POOL && share->causal && !share->rise->accepted_by;
             kind++)
            decision->has_waste[kind] |= share->causal->waste[kind].example != NULL;
}

static const struct row *first_that_rose(const struct verdict *verdict)
{
    EACH(row, verdict->rows)
        if (is_in_total(*row) && has_sites_that_rose(*row))
            return *row;
    return NULL;
}

struct error *gate_decide(const struct verdict *first_verdict, const struct explanation *explanation,
                          const char *why_no_stacks, const struct decision **result)
{
    const struct rules *rules = first_verdict->rules;
    const struct row *unsearched = first_without_evidence(first_verdict, explanation);
    if (unsearched && rules->gates_waste) {
        const struct blame *blame = explanation_blame(explanation, unsearched);
        return error_new("%s rose, and --gate waste has no evidence of whether that is waste: %s",
                         text_cut(unsearched->key, 200),
                         blame && blame->has_waste
                             ? "leaks are found as a process exits, and its process did not exit or could "
                               "not be searched; let it exit, or accept the window"
                         : why_no_stacks ? why_no_stacks
                                         : "record both sides with --stacks=waste");
    }
    if (why_no_stacks && rules->gates_waste && first_verdict->counts.added > 0)
        return error_new("--gate waste could not search the new windows for waste: %s", why_no_stacks);
    if (why_no_stacks && rules->gates_waste && rules->strict)
        return error_new("--gate waste could not search for leaks, which --strict refuses: %s",
                         why_no_stacks);
    struct verdict *verdict = verdict_copy(first_verdict);
    const struct rise_table table = shares_find(verdict, explanation);
    struct decision *decision = NEW(struct decision, verdict, table.by_function, .totals = totals_of(verdict),
                                    .has_evidence = !unsearched && table.rises.count > 0);
    struct pass first = {.rules = rules}, second = {rules, .is_final = true};
    judge_totals(&first, verdict, &decision->totals, &table);
    judge_totals(&second, verdict, &decision->totals, &table);
    EACH_SITE_AXIS(axis)
        decision->total_fails[axis] = second.total_fails[axis];
    EACH(row, verdict->rows) {
        revise_row(&first, &second, *row, &table.by_row[(*row)->index]);
        add_kinds(decision, &table.by_row[(*row)->index]);
    }
    verdict_conclude_again(verdict);
    /* A change whose rises pass is no improvement if they outweigh its falls. */
    if (verdict->result == RESULT_IMPROVED && first_verdict->result == RESULT_REGRESSED &&
        (decision->totals.change[AXIS_ALLOCS] > 0 || decision->totals.change[AXIS_BYTES] > 0))
        verdict->result = RESULT_NEUTRAL;

    decision->worst = first_that_rose(verdict);
    decision->worst = decision->worst ? decision->worst : first_that_rose(first_verdict);
    EACH(rise, table.rises)
        if ((*rise)->fails)
            PUSH(decision->accept_values, (*rise)->accept_value);
    decision->failing_causes = decision->accept_values.count;
    EACH(key, second.windows_to_accept)
        PUSH(decision->accept_values, text_plain(*key));
    accept_notes_add(decision, &table);
    if (rules->gates_waste && !why_no_stacks)
        note_unsearched(decision, explanation);
    *result = decision;
    return NULL;
}
