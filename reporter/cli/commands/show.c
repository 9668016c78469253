/* allocdiff show: lists one run. */
#include "cli/commands/stages.h"
#include "load/merge/checks.h"

struct error *command_show(const struct options *options, struct outcome *outcome)
{
    runs sides[SIDES] = {0};
    struct blame_options blame_options;
    TRY(stage_load(&sides[HEAD], options->operands.at[0]));
    TRY(run_check_measured(sides[HEAD].at[0]));
    TRY(run_check_functions(sides[HEAD].at[0], &options->rules.excludes));
    TRY(stage_prepare(options, sides, &blame_options));
    TRY(listing_new(sides[HEAD].at[0], &options->rules, &outcome->listing));
    outcome->listing->source_root = stage_source_root(sides[HEAD].at[0], NULL);
    return NULL;
}
