/* allocdiff check: judges one run against a budget. */
#include "judge/budget/check.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/commands/stages.h"
#include "judge/budget/update.h"

#include <unistd.h>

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

    /* The file is written only once the new budget has given a verdict. */
    strings changes = {0};
    if (options->update)
        TRY(update_budget(&budget, run, &options->rules, &changes));
    struct verdict *verdict;
    TRY(check_budget(&budget, run, &options->rules, &verdict));
    if (changes.count > 0)
        TRY(file_replace(budget.path, budget_text(&budget)));
    struct report *report = outcome->report = stage_report(options, verdict, blame_options.hunks);
    EACH(change, changes)
        PUSH(report->notes, text_format("%s: %s", budget.path, *change));
    if (options->update)
        sites_update(&budget, verdict, &report->notes);
    blame_options.kept_sites = sites_read(verdict, blame_options.function_table, &report->notes);
    report->explanation = blame_verdict(verdict, verdict->runs, &blame_options);
    return NULL;
}
