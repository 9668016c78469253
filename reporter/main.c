/* allocdiff. Only this file picks the exit status, unless memory runs out. */
#include "commands/deliver.h"

#include <libiberty/libiberty.h>
#include <locale.h>
#include <signal.h>

enum { EXIT_PASSED, EXIT_REGRESSED, EXIT_NO_VERDICT };

static command_function *const commands[VERBS] = {
    [VERB_DIFF] = command_diff,     [VERB_RUN] = command_run, [VERB_SHOW] = command_show,
    [VERB_CHECK] = command_check,   [VERB_AB] = command_ab,   [VERB_GIT] = command_git,
    [VERB_WINDOW] = command_window,
};

static struct error *obey(const struct options *options, struct outcome *outcome)
{
    if (options->help || options->version) {
        if (options->help)
            options_write_help(stdout, options->verb);
        else
            puts("allocdiff " VERSION);
        return NULL;
    }
    TRY(deliver_check(options));
    TRY(commands[options->verb](options, outcome));
    return outcome->verdict || outcome->listing ? deliver_outcome(options, outcome) : NULL;
}

int main(int argc, char **argv)
{
    /* Names are UTF-8 whatever the user's locale, and numbers are always written one way. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* libiberty would exit with 1, which reads as a regression. */
    xatexit(out_of_memory);
    signal(SIGCHLD, SIG_DFL);

    struct options options;
    struct outcome outcome = {0};
    const struct error *error = options_parse(argc, argv, &options);
    if (!error)
        error = obey(&options, &outcome);
    if (error)
        deliver_error(&options, error);
    if (outcome.stop_signal) {
        signal(outcome.stop_signal, SIG_DFL);
        raise(outcome.stop_signal);
    }
    if (error)
        return EXIT_NO_VERDICT;
    if (outcome.verdict)
        return outcome.verdict->result == RESULT_REGRESSED && !options.advisory ? EXIT_REGRESSED
                                                                                : EXIT_PASSED;
    return outcome.status;
}
