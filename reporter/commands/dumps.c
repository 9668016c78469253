/* The commands that work on dumps that are already there. */
#include "base/files.h"
#include "base/text.h"
#include "commands/stages.h"
#include "compare/check.h"
#include "compare/update.h"

#include <unistd.h>

static struct error *load_into(runs *side, const char *path)
{
    struct run *run;
    TRY(run_load(path, &run));
    PUSH(*side, run);
    return NULL;
}

struct error *command_diff(const struct options *options, struct outcome *outcome)
{
    runs sides[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++)
        EACH(path, options->sides[side])
            TRY(load_into(&sides[side], *path));
    return stage_judge(options, sides, NULL, &outcome->verdict);
}

struct error *command_show(const struct options *options, struct outcome *outcome)
{
    runs sides[SIDES] = {0};
    struct inquiry inquiry;
    TRY(load_into(&sides[HEAD], options->operands.at[0]));
    TRY(stage_prepare(options, sides, &inquiry));
    TRY(listing_new(sides[HEAD].at[0], &options->rules, inquiry.wants_flames, &outcome->listing));
    outcome->listing->source_root = stage_source_root(sides[HEAD].at[0], NULL);
    return NULL;
}

struct error *command_check(const struct options *options, struct outcome *outcome)
{
    struct budget budget = {.path = options->operands.at[0]};
    if (access(budget.path, F_OK) == 0)
        TRY(budget_read(budget.path, &budget));
    else if (!options->update)
        return error_new("%s: no such file; check the path, or create the budget with --update", budget.path);
    runs sides[SIDES] = {0};
    struct inquiry inquiry;
    TRY(load_into(&sides[HEAD], options->operands.at[1]));
    TRY(stage_prepare(options, sides, &inquiry));
    struct run *run = sides[HEAD].at[0];

    /* The file is written only once the new budget has given a verdict. */
    strings changes = {0};
    if (options->update)
        TRY(update_budget(&budget, run, &options->rules, &changes));
    TRY(check_budget(&budget, run, &options->rules, &outcome->verdict));
    if (changes.count > 0)
        TRY(file_replace(budget.path, budget_text(&budget)));
    struct verdict *verdict = outcome->verdict;
    EACH(change, changes)
        PUSH(verdict->notes, text_format("%s: %s", budget.path, *change));
    blame_verdict(verdict, verdict->runs, &inquiry);
    verdict->source_root = stage_source_root(run, inquiry.hunks);
    verdict->reproduce = text_shell_words(options->line.at, options->line.count);
    return NULL;
}
