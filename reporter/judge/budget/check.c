/* Compares each window with the limits of the entries that match it. */
#include "judge/budget/check.h"

#include "base/text.h"
#include "judge/budget/matching.h"
#include "judge/compare/counts.h"
#include "judge/compare/soundness.h"
#include "judge/conclude.h"
#include "judge/filter.h"

#include <string.h>

static struct error *apply_limits(const struct budget *budget, const struct budget_entry *entry,
                                  struct row *row)
{
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        const struct amount limit = budget_limit(entry, axis);
        struct amount *tightest = &row->axes[axis].amounts[BASE];
        if (limit.total == UNKNOWN)
            continue;
        TRY(matching_check_known(budget, row, axis));
        if (tightest->total == UNKNOWN || amount_difference(*tightest, limit) < 0)
            *tightest = limit;
    }
    if (!row->figures[BASE]) {
        struct figures limits = figures_unknown(entry->ops);
        limits.allocs = entry->limits[AXIS_ALLOCS];
        limits.bytes = entry->limits[AXIS_BYTES];
        limits.net = entry->limits[AXIS_NET];
        limits.peak = entry->limits[AXIS_PEAK];
        limits.mapped = entry->limits[AXIS_MAPPED];
        row->figures[BASE] = mem_copy(&limits, sizeof limits);
    }
    row->why = row->why ? row->why : entry->why;
    return NULL;
}

static void judge_row(struct row *row, const struct rules *rules)
{
    const struct rules all_gated = {.gates = {true, true, true, true, true},
                                    .alloc_threshold = rules->alloc_threshold};
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        struct amount *amounts = row->axes[axis].amounts;
        const struct samples sides[SIDES] = {{&amounts[BASE], 1, amounts[BASE].total != UNKNOWN},
                                             {&amounts[HEAD], 1, amounts[HEAD].total != UNKNOWN}};
        row->axes[axis] = counts_judge(sides, axis, &all_gated);
    }
}

/* An entry may lack its window if the rules narrow the check to other windows, or accept its removal. */
static bool is_excused(const struct rules *rules, const char *pattern)
{
    const struct window stand_in = {.name = name_parse(pattern)};
    /* A missing window has no tags, so categories cannot select it. */
    struct rules by_name = *rules;
    by_name.categories.count = 0;
    return !select_allows(&by_name, &stand_in) || name_matches_any(&stand_in.name, &rules->accepts);
}

/* An axis that --gate names must be limited somewhere, or the check would pass without looking at it. */
static struct error *check_gates_limited(struct verdict *verdict)
{
    if (verdict->rules->gates_chosen && verdict->rules->gates[AXIS_TIME]) {
        if (!memchr(verdict->rules->gates, true, COUNTED_AXES))
            return error_no_match(
                "%s: time is the only axis gated, and a budget has no times; judge time with "
                "`allocdiff ab`",
                verdict->budget);
        verdict_note(verdict, "time is not judged, because a budget has no times");
    }
    for (enum axis axis = 0; axis < COUNTED_AXES && verdict->rules->gates_chosen; axis++) {
        bool limited = false;
        EACH(row, verdict->rows)
            limited |= (*row)->axes[axis].amounts[BASE].total != UNKNOWN;
        if (verdict->rules->gates[axis] && !limited)
            return error_no_match(
                "%s: %s is gated, but no selected window has a limit on it; add those with --update",
                verdict->budget, axis_names[axis]);
    }
    return NULL;
}

struct error *check_budget(const struct budget *budget, struct run *run, const struct rules *rules,
                           struct verdict **result)
{
    struct matching matching;
    TRY(matching_find(budget, run, rules, &matching));
    struct verdict *verdict = *result = matching.verdict;
    EACH(row, verdict->rows)
        for (enum axis axis = 0; axis < AXES; axis++)
            (*row)->axes[axis] =
                (struct axis_result){.amounts = {{UNKNOWN, 1}, axis_amount((*row)->figures[HEAD], axis)}};
    for (size_t i = 0; i < budget->entries.count; i++) {
        const struct entry_match *match = &matching.matches[i];
        const char *pattern = match->entry->pattern;
        PUSH(verdict->budget_patterns, pattern);
        if (!match->matches_any && !match->entry->dropped && !is_excused(rules, pattern))
            return error_no_match(
                "%s: %s matches no window in %s; correct it, or drop it with --update --accept %s",
                budget->path, pattern, run->path, text_shell_words(&pattern, 1));
        EACH(row, match->rows)
            if ((*row)->presence == MATCHED)
                TRY(apply_limits(budget, match->entry, *row));
    }
    EACH(row, verdict->rows)
        judge_row(*row, rules);
    verdict_conclude(verdict);
    if (verdict->counts.matched == 0)
        return error_no_match(
            "%s: no selected window has a budget, so nothing was checked; add them with --update",
            budget->path);
    TRY(soundness_check_finished(verdict, false));
    return check_gates_limited(verdict);
}
