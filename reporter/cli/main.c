/* allocdiff. Only this file picks the exit status, unless memory runs out. */
#include "cli/commands/reports.h"
#include "cli/options/command_line.h"

#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

enum { EXIT_PASSED, EXIT_REGRESSED, EXIT_NO_VERDICT };

static command_function *const commands[SUBCOMMANDS] = {
    [COMMAND_COMPARE] = command_compare, [COMMAND_RUN] = command_run, [COMMAND_SHOW] = command_show,
    [COMMAND_CHECK] = command_check,     [COMMAND_AB] = command_ab,   [COMMAND_GIT] = command_git,
    [COMMAND_WINDOW] = command_window,
};

static struct error *run_subcommand(const struct options *options, struct outcome *outcome)
{
    if (options->help || options->version) {
        if (options->help)
            command_line_write_help(stdout, options->subcommand);
        else
            puts("allocdiff " VERSION);
        return NULL;
    }
    TRY(reports_check_paths(options));
    TRY(commands[options->subcommand](options, outcome));
    return reports_write(options, outcome);
}

/* A file that allocdiff opens must not take the number of a closed standard stream. The stand-in cannot be
 * written to, and is closed again in the programs that allocdiff runs. */
static void reserve_standard_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
}

static void do_nothing(int number)
{
    (void)number;
}

/* Past `ulimit -f` a write then fails, and allocdiff can clean up. Unlike SIG_IGN, a handler is not
 * inherited. */
static void survive_file_size_limit(void)
{
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
    /* Names are UTF-8 whatever the user's locale, and numbers are always written one way. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* libiberty would exit with 1, which reads as a regression. */
    xatexit(out_of_memory);
    signal(SIGCHLD, SIG_DFL);
    reserve_standard_streams();
    survive_file_size_limit();

    struct options options;
    struct outcome outcome = {0};
    const struct error *error = command_line_parse(argc, argv, &options);
    if (!error)
        error = run_subcommand(&options, &outcome);
    if (error)
        reports_write_error(&options, error);
    if (outcome.stop_signal) {
        signal(outcome.stop_signal, SIG_DFL);
        raise(outcome.stop_signal);
    }
    if (error)
        return EXIT_NO_VERDICT;
    if (outcome.report)
        return outcome.report->verdict->result == RESULT_REGRESSED && !options.advisory ? EXIT_REGRESSED
                                                                                        : EXIT_PASSED;
    return outcome.status;
}
