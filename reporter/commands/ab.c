/* allocdiff ab */
#include "commands/stages.h"

static struct error *run_both(const struct options *options, struct studio *studio, struct outcome *outcome)
{
    struct sitting sitting;
    TRY(stage_open_studio(options, studio));
    TRY(stage_plan_sitting(options, studio, &sitting));
    const char *shells[SIDES][4];
    for (enum side side = 0; side < SIDES; side++) {
        shells[side][0] = "/bin/sh";
        shells[side][1] = "-c";
        shells[side][2] = options->sides[side].at[0];
        shells[side][3] = NULL;
        sitting.sides[side].take = (struct take){shells[side], .under_shell = true};
    }
    runs sides[SIDES] = {0};
    TRY(stage_sit(studio, &sitting, sides));
    return stage_judge(options, sides, NULL, &outcome->verdict);
}

struct error *command_ab(const struct options *options, struct outcome *outcome)
{
    struct studio studio;
    struct error *error = run_both(options, &studio, outcome);
    studio_close(&studio);
    outcome->stop_signal = process_stop_signal();
    return error;
}
