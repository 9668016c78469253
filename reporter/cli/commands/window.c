/* allocdiff window: holds a window open in running servers, and their descendants, while a command runs. */
#include "base/json.h"
#include "base/text.h"
#include "cli/commands/stages.h"
#include "run/record/append.h"
#include "run/server/server_family.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

enum { NAME_LIMIT = 4096, NOTE_LIMIT = 5 };

struct measurement {
    const struct options *options;
    const char *id; /* shared by the servers' labels, so that the ops count once */
    VECTOR(struct family) families;
};

/* Runs the command, and returns why its window must not be judged, if it must not. */
static struct error *run_command(const struct options *options)
{
    struct ending ending;
    TRY(subprocess_check_stop());
    TRY(subprocess_run(&(struct command){.arguments = options->command.at}, &ending));
    TRY(subprocess_check_stop());
    if (ending_status(ending) != 0)
        return error_new("%s %s, so its operations may not have been done; fix it, and measure again in a "
                         "new run of the server",
                         options->command.at[0], ending_text(ending));
    return NULL;
}

static struct error *write_label(const struct measurement *measurement, const struct family *family,
                                 const char *problem)
{
    const struct options *options = measurement->options;
    return append_record(family->server.live->path,
                         json_pack("{ss ss ss so sI ss so}", "type", "label", "image",
                                   family->server.image->id, "window", family->window, "name",
                                   json_text(options->operands.at[0]), "ops", (json_int_t)options->ops,
                                   "measurement", measurement->id, "problem", json_text(problem)));
}

/* No server is signalled until all of them have been found to be listening. */
static struct error *attach(struct measurement *measurement)
{
    const struct options *options = measurement->options;
    process_list *servers = NEW(process_list);
    live_dumps dumps = {0};
    EACH(pid, options->pids) {
        struct family family = {.servers = servers, .timeout = options->timeout};
        TRY(server_attach(&family.server, *pid, options->dump, &dumps));
        PUSH(*servers, (struct process_info){.pid = *pid});
        PUSH(measurement->families, family);
    }
    return NULL;
}

static struct error *ask(struct family *family, enum request request, size_t *position)
{
    TRY(server_send(&family->server, request, family->timeout));
    TRY(server_await(&family->server));
    *position = family->server.image->answer.position;
    return NULL;
}

static struct error *open_windows(struct measurement *measurement)
{
    EACH(family, measurement->families) {
        TRY(ask(family, REQUEST_OPEN, &family->opened_at));
        family->window = family->server.image->answer.window;
        /* This first label keeps the window from being judged, until a final label replaces it. */
        TRY(write_label(measurement, family,
                        "`allocdiff window` did not finish; measure it again in a new run of the server"));
        TRY(family_open(family));
    }
    return NULL;
}

static struct error *first_error(struct error *first, struct error *second)
{
    return first ? first : second;
}

/* Closes every window that was opened, even after a failure. `error` is the failure so far, or NULL. */
static struct error *close_windows(struct measurement *measurement, struct error *error)
{
    EACH(family, measurement->families)
        if (family->window)
            error = first_error(error, ask(family, REQUEST_CLOSE, &family->closed_at));
    EACH(family, measurement->families)
        if (family->window)
            error = first_error(error, family_close(family));
    const char *problem = error ? error->message : NULL;
    EACH(family, measurement->families)
        if (family->window)
            error = first_error(error, write_label(measurement, family, problem));
    return error;
}

static struct error *report_unmeasured(const struct measurement *measurement)
{
    size_t count = 0;
    EACH(family, measurement->families)
        EACH(problem, family->unmeasured) {
            if (measurement->options->rules.strict)
                return error_new("a descendant was not measured: %s (refused by --strict)", *problem);
            if (count++ < NOTE_LIMIT)
                message_print("a descendant was not measured: %s", *problem);
        }
    if (count > NOTE_LIMIT)
        message_print("%zu more descendants were not measured", count - NOTE_LIMIT);
    return NULL;
}

static struct error *hold_window(const struct options *options)
{
    const char *name = options->operands.at[0];
    if (!*name || strlen(name) > NAME_LIMIT || text_starts(name, "process:"))
        return error_new(
            "%s: a window's name has 1 to %d bytes, and does not start with process:; choose another",
            text_cut(name, 80), NAME_LIMIT);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct measurement measurement = {
        options, .id = text_format("%d-%jx.%lx", getpid(), (uintmax_t)now.tv_sec, now.tv_nsec)};
    TRY(attach(&measurement));
    subprocess_catch_stops();
    struct error *error = open_windows(&measurement);
    TRY(close_windows(&measurement, error ? error : run_command(options)));
    return report_unmeasured(&measurement);
}

struct error *command_window(const struct options *options, struct outcome *outcome)
{
    struct error *error = hold_window(options);
    outcome->stop_signal = subprocess_stop_signal();
    return error;
}
