/* allocdiff check: judges one run against a budget. */
#include "judge/budget/check.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/commands/stages.h"
#include "judge/budget/matching.h"
#include "judge/budget/update.h"

#include <unistd.h>

/* Judges the run, and explains what is over budget. */
static struct error *judge(const struct options *options, const struct budget *budget, struct run *run,
                           const struct rules *rules, struct blame_options blame_options,
                           struct report **result)
{
    struct verdict *verdict;
    TRY(check_budget(budget, run, rules, &verdict));
    struct report *report = *result = stage_report(options, verdict, blame_options.hunks);
    blame_options.kept_sites = sites_read(verdict, blame_options.function_table, &report->notes);
    report->explanation = blame_verdict(verdict, verdict->runs, &blame_options);
    return stage_gate(report);
}

/* Limits are raised window by window, so each window whose causes are all accepted is accepted by name. If
 * that is every window, the new limits leave no cause to accept, and `before` has the notes on the values
 * given. */
static struct rules with_causes_resolved(const struct report *before, strings *notes)
{
    struct rules rules = *before->verdict->rules;
    rules.accepts = (strings){0};
    EACH(glob, before->verdict->rules->accepts)
        PUSH(rules.accepts, *glob);
    EACH(row, before->verdict->rows)
        if ((*row)->accepted)
            PUSH(rules.accepts, matching_pattern_for((*row)->key));
    if (before->verdict->result != RESULT_REGRESSED) {
        rules.acceptances.count = 0;
        *notes = before->decision->notes;
    }
    return rules;
}

struct error *command_check(const struct options *options, struct outcome *outcome)
{
    struct budget budget = {.path = options->operands.at[0]};
    if (access(budget.path, F_OK) == 0)
        TRY(budget_read(budget.path, &budget));
    else if (!options->update)
        return error_new("%s: no such file; check the path, or create the budget with --update", budget.path);
    runs sides[SIDES] = {0};
    struct blame_options blame_options;
    TRY(stage_load(&sides[HEAD], options->operands.at[1]));
    TRY(stage_prepare(options, sides, &blame_options));
    struct run *run = sides[HEAD].at[0];

    const struct rules *rules = &options->rules;
    struct report *report;
    strings changes = {0}, accept_notes = {0};
    if (options->update && rules->acceptances.count > rules->accepts.count &&
        !judge(options, &budget, run, rules, blame_options, &report)) {
        const struct rules resolved = with_causes_resolved(report, &accept_notes);
        rules = mem_copy(&resolved, sizeof resolved);
    }
    /* The file is written only once the new budget has given a verdict. */
    if (options->update)
        TRY(update_budget(&budget, run, rules, &changes));
    TRY(judge(options, &budget, run, rules, blame_options, &report));
    if (changes.count > 0)
        TRY(file_replace(budget.path, budget_text(&budget)));
    EACH(change, changes)
        PUSH(report->notes, text_format("%s: %s", budget.path, *change));
    EACH(note, accept_notes)
        PUSH(report->notes, *note);
    if (options->update)
        sites_update(&budget, report->verdict, &report->notes);
    outcome->report = report;
    return NULL;
}
