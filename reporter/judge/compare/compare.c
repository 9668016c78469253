/* Judges each pair of windows on every axis, and adds the notes that apply to the whole comparison. */
#include "judge/compare/compare.h"

#include "base/text.h"
#include "judge/compare/conditions.h"
#include "judge/compare/executables.h"
#include "judge/compare/pairing.h"
#include "judge/compare/soundness.h"
#include "judge/compare/timing.h"
#include "judge/conclude.h"

/* Returns the figures of the median run, by allocations and then by bytes. */
static const struct figures *median_figures(const struct row *row, enum side side, size_t count)
{
    const struct figures *chosen = NULL;
    for (size_t i = 0; row->repeats[side] && i < count; i++) {
        const struct figures *figures = &row->repeats[side][i]->figures;
        const bool by_allocs =
            amount_difference(axis_amount(figures, AXIS_ALLOCS), row->axes[AXIS_ALLOCS].amounts[side]) == 0;
        const bool by_bytes =
            amount_difference(axis_amount(figures, AXIS_BYTES), row->axes[AXIS_BYTES].amounts[side]) == 0;
        if (by_allocs && (!chosen || by_bytes))
            chosen = figures;
    }
    return chosen;
}

static bool has_unequal_ops(const struct row *row)
{
    return row->presence == MATCHED && row->figures[BASE]->ops != row->figures[HEAD]->ops;
}

/* The bytes that the window's processes held when they ended. */
static int128 held_by_processes(const struct window *window)
{
    int128 held = 0;
    EACH(part, window->parts)
        held += (*part)->image->parts.at[0]->figures.net;
    return held;
}

/* A window that cleans up after others has a net below zero, which rises when they allocate less. That is a
 * leak only if the process ends up holding more. */
static bool only_has_less_to_free(const struct row *row)
{
    return row->presence == MATCHED && row->axes[AXIS_NET].status == STATUS_REGRESSED &&
           row->axes[AXIS_NET].amounts[HEAD].total <= 0 &&
           held_by_processes(row->repeats[HEAD][0]) <= held_by_processes(row->repeats[BASE][0]);
}

static void judge_row(const struct verdict *verdict, struct row *row)
{
    static const struct rules ungated = {0};
    static const struct window nothing = {.figures.ops = 1};
    const bool from_zero = row->presence == ADDED && row->is_process;
    for (enum axis axis = 0; axis < AXES; axis++) {
        const struct samples sides[SIDES] = {
            from_zero && axis != AXIS_TIME ? samples_of(&(const struct window *){&nothing}, 1, axis)
                                           : samples_of(row->repeats[BASE], verdict->runs[BASE].count, axis),
            samples_of(row->repeats[HEAD], verdict->runs[HEAD].count, axis)};
        if (axis == AXIS_TIME)
            timing_judge(verdict, sides, row);
        else
            row->axes[axis] = counts_judge(sides, axis, row->is_tool ? &ungated : verdict->rules);
        mem_free(sides[BASE].at);
        mem_free(sides[HEAD].at);
    }
    row->figures[BASE] = from_zero ? &nothing.figures : median_figures(row, BASE, verdict->runs[BASE].count);
    row->figures[HEAD] = median_figures(row, HEAD, verdict->runs[HEAD].count);
    if (!verdict->rules->named_gates[AXIS_NET] && only_has_less_to_free(row))
        row_let_pass(row, AXIS_NET);
    if (has_unequal_ops(row))
        row->axes[AXIS_PEAK] = (struct axis_result){.amounts = {{UNKNOWN, 1}, {UNKNOWN, 1}}};
}

static struct error *check_gates(const struct rules *rules, const struct row *row)
{
    for (enum axis axis = 0; axis < COUNTED_AXES && row->presence == MATCHED && !row->is_tool; axis++) {
        /* The default gate does not ask for net where that was not measured. */
        if (!rules->gates[axis] || (axis == AXIS_NET && !rules->named_gates[axis]) ||
            row->axes[axis].status != STATUS_NONE)
            continue;
        const char *cause = "it spans threads; record with COUNTALLOC_PEAK=1 or --peak";
        if (axis == AXIS_MAPPED)
            cause = rules->within ? "--within cannot narrow mappings; leave it out of --gate"
                                  : "an older version recorded one side; record it again";
        else if (rules->within)
            cause = axis == AXIS_NET ? "--within needs --stacks=live for that"
                                     : "--within has no peaks; leave it out of --gate";
        else if (has_unequal_ops(row))
            cause = "the sides ran different ops; run the same number";
        return error_new("%s: %s is gated but null, because %s", row->key, axis_names[axis], cause);
    }
    if (rules->strict && row_is_unstable(row))
        return error_new(
            "%s: repeats disagree (refused by --strict); run without it to see the range and the likely cure",
            row->key);
    if (rules->strict && has_unequal_ops(row))
        return error_new("%s: base ran %jd ops and head %jd (refused by --strict); run the same number",
                         row->key, (intmax_t)row->figures[BASE]->ops, (intmax_t)row->figures[HEAD]->ops);
    return NULL;
}

static bool has_same_figures(const struct row *row)
{
    if (row->presence != MATCHED || has_unequal_ops(row) || row_is_unstable(row))
        return false;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        if (axis_result_change(&row->axes[axis]) != 0)
            return false;
    return true;
}

static void note_rows(struct verdict *verdict)
{
    size_t unequal = 0;
    const struct row *first = NULL;
    EACH(row, verdict->rows)
        if (has_unequal_ops(*row) && unequal++ == 0)
            first = *row;
    if (first)
        verdict_note(verdict,
                     "ops differ in %s (%jd in base, %jd in head)%s: fixed costs are diluted unequally, and "
                     "peaks are not compared",
                     first->key, (intmax_t)first->figures[BASE]->ops, (intmax_t)first->figures[HEAD]->ops,
                     unequal > 1 ? text_format(" and %zu more", unequal - 1) : "");
    if (verdict->counts.unstable > 0)
        verdict_note(verdict, "to steady an unstable window, %s%s",
                     conditions_cure(verdict->runs[HEAD].at[0]),
                     verdict->runs[HEAD].at[0]->stacks ? "" : "; --stacks names the functions that vary");
}

static struct error *judge(struct verdict *verdict)
{
    TRY(pairing_make_rows(verdict));
    timing_assess(verdict);
    EACH(row, verdict->rows) {
        judge_row(verdict, *row);
        TRY(check_gates(verdict->rules, *row));
    }
    executables_excuse(verdict);
    verdict_conclude(verdict);
    note_rows(verdict);
    return NULL;
}

struct error *compare(const runs sides[SIDES], const struct rules *rules, struct verdict **result)
{
    struct verdict *verdict = *result =
        NEW(struct verdict, .rules = rules, .runs = {sides[BASE], sides[HEAD]});
    TRY(soundness_check_runs(verdict));
    TRY(judge(verdict));
    bool counts_gated = false, same_figures = true;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        counts_gated |= rules->gates[axis];
    if (!counts_gated && (verdict->time_reason || rules->within))
        return error_new("time is the only axis gated, and cannot be judged: %s",
                         rules->within ? "--within has no times" : verdict->time_reason);
    EACH(row, verdict->rows)
        same_figures &= has_same_figures(*row);
    conditions_note_differences(verdict);
    return soundness_check_sides(verdict, same_figures);
}

struct error *compare_repeats(runs repeats, struct verdict **verdict)
{
    static const struct rules rules = {.gates = {[AXIS_ALLOCS] = true, [AXIS_BYTES] = true},
                                       .job_kind = JOB_DRY};
    *verdict = NEW(struct verdict, .rules = &rules, .runs = {repeats, repeats});
    return judge(*verdict);
}
