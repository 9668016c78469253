/* The commands. Each runs its stages in order, and leaves the report and the exit status to main. */
#pragma once

#include "cli/options/options.h"

struct outcome {
    struct report *report; /* one of these three, or none */
    struct listing *listing;
    struct history *history;
    int status;      /* to exit with, unless there is a report */
    int stop_signal; /* that allocdiff is to die of, now that it has cleaned up */
};

typedef FALLIBLE command_function(const struct options *options, struct outcome *outcome);

command_function command_compare, command_show, command_check, command_run, command_ab, command_git,
    command_window;
