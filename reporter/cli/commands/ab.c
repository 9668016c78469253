/* allocdiff ab: compares two shell commands. */
#include "cli/commands/interleaved.h"

static struct error *run_both(const struct options *options, struct recorder *recorder,
                              struct outcome *outcome)
{
    struct ab_session session;
    TRY(stage_open_recorder(options, recorder));
    TRY(interleaved_plan(options, recorder, &session));
    const char *shells[SIDES][4];
    for (enum side side = 0; side < SIDES; side++) {
        shells[side][0] = "/bin/sh";
        shells[side][1] = "-c";
        shells[side][2] = options->sides[side].at[0];
        shells[side][3] = NULL;
        session.sides[side].request = (struct run_request){shells[side], .under_shell = true};
    }
    TRY(interleaved_compare(options, recorder, &session, NULL, &outcome->report));
    return stage_gate(outcome->report);
}

struct error *command_ab(const struct options *options, struct outcome *outcome)
{
    struct recorder recorder;
    struct error *error = run_both(options, &recorder, outcome);
    recorder_close(&recorder);
    outcome->stop_signal = subprocess_stop_signal();
    return error;
}
