/* allocdiff BASE HEAD: compares runs that are already recorded. */
#include "cli/commands/stages.h"

struct error *command_compare(const struct options *options, struct outcome *outcome)
{
    runs sides[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++)
        EACH(path, options->sides[side])
            TRY(stage_load(&sides[side], *path));
    TRY(stage_judge(options, sides, NULL, &outcome->report));
    return stage_gate(outcome->report);
}
