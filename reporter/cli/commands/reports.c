/* Opens each output that the flags ask for, and has its format write to it. */
#include "cli/commands/reports.h"

#include "base/text.h"
#include "load/merge/checks.h"
#include "render/call_tree.h"
#include "render/history/phrases.h"
#include "render/wording/phrases.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_among(const char *path, const strings *inputs)
{
    struct stat own, other;
    EACH(input, *inputs)
        if (stat(path, &own) == 0 && stat(*input, &other) == 0 && S_ISREG(own.st_mode) &&
            own.st_dev == other.st_dev && own.st_ino == other.st_ino)
            return true;
    return false;
}

static bool overwrites_input(const struct options *options, const struct output *output)
{
    return output->path &&
           (is_among(output->path, &options->operands) || is_among(output->path, &options->sides[BASE]) ||
            is_among(output->path, &options->sides[HEAD]));
}

struct error *reports_check_paths(const struct options *options)
{
    EACH(output, options->outputs)
        if (overwrites_input(options, output))
            return error_new("%s: the report would overwrite an input; choose another path", output->path);
    return NULL;
}

static struct error *cannot_write(const struct output *output)
{
    return error_new("%s: the report cannot be written: %s; choose another path",
                     output->path ? output->path : "stdout", strerror(errno));
}

static struct error *write_output(const struct options *options, const struct output *output,
                                  const struct outcome *outcome, const struct error *error)
{
    FILE *out = output->path ? fopen(output->path, "we") : stdout;
    if (!out)
        return cannot_write(output);
    const char *no_colour = getenv("NO_COLOR");
    struct arena scratch = {0};
    const struct destination destination = {out, &scratch,
                                            isatty(fileno(out)) && !(no_colour && *no_colour) &&
                                                !text_same(getenv("TERM"), "dumb"),
                                            (size_t)options->top, options->rules.weight};
    const struct format *format = output->format;
    if (error && format->error)
        format->error(&destination, error);
    else if (!error && outcome->report)
        format->verdict(&destination, outcome->report);
    else if (!error && outcome->history)
        format->history(&destination, outcome->history);
    else if (!error)
        format->listing(&destination, outcome->listing);
    struct error *failure = fflush(out) != 0 || ferror(out) ? cannot_write(output) : NULL;
    if (output->path && fclose(out) != 0 && !failure)
        failure = cannot_write(output);
    /* Half a report could be taken for a whole one. */
    if (failure && output->path)
        (void)!truncate(output->path, 0);
    return failure;
}

static bool has_stacks(const struct outcome *outcome)
{
    if (outcome->listing)
        return outcome->listing->run->stacks != STACKS_OFF;
    return report_blame(outcome->report, outcome->report->verdict->rows.at[0]);
}

/* A listing has made this check already. */
static struct error *check_weight(const struct report *report)
{
    const struct window_sides sides = sides_of_row(report, report->verdict->rows.at[0]);
    for (enum side side = 0; side < SIDES; side++)
        if (sides.runs[side])
            TRY(sites_check_weight(sides.runs[side], report->verdict->rules->weight));
    return NULL;
}

/* Charts have no place for what could not be measured. */
static void print_warnings(const struct listing *listing)
{
    EACH(listed, listing->windows)
        if (listed->window->problem)
            message_print("%s", run_window_error(listing->run, listed->window)->message);
    EACH(note, listing->notes)
        message_print("%s", *note);
}

struct error *reports_write(const struct options *options, const struct outcome *outcome)
{
    if (!outcome->report && !outcome->listing && !outcome->history)
        return NULL;
    bool text_shown = false, chart = false;
    EACH(output, options->outputs) {
        if (output->format->needs_stacks && !has_stacks(outcome))
            return error_new("--format %s needs stacks; record with `allocdiff run --stacks`",
                             output->format->name);
        if (output->format->needs_stacks && outcome->report)
            TRY(check_weight(outcome->report));
        chart |= output->format->is_chart;
        text_shown |= !output->path && text_same(output->format->name, "text");
    }
    /* Files are written first. If one fails, stdout then gets only the error, and not a report as well. */
    for (int to_stdout = 0; to_stdout <= 1; to_stdout++)
        EACH(output, options->outputs)
            if ((output->path == NULL) == to_stdout)
                TRY(write_output(options, output, outcome, NULL));
    if (outcome->listing && chart)
        print_warnings(outcome->listing);
    if (outcome->report && !text_shown)
        message_print("%s  %s", phrase_result(outcome->report), phrase_counts(outcome->report));
    if (outcome->history && !text_shown)
        message_print("%s", history_phrase_share(outcome->history));
    return NULL;
}

void reports_write_error(const struct options *options, const struct error *error)
{
    message_print("%s", error->message);
    if (error->detail)
        fputs(error->detail, stderr);
    EACH(output, options->outputs)
        if (!overwrites_input(options, output) &&
            (output->format->error || (output->path && access(output->path, F_OK) == 0)))
            (void)!write_output(options, output, NULL, error);
}
