#include "commands/deliver.h"

#include "base/text.h"
#include "render/phrases.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void tell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "allocdiff: %s\n", text_plain(text_format_list(format, arguments)));
    va_end(arguments);
}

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

struct error *deliver_check(const struct options *options)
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
    const struct canvas canvas = {
        out, isatty(fileno(out)) && !(no_colour && *no_colour) && !text_same(getenv("TERM"), "dumb"),
        (size_t)options->top, options->weight};
    const struct format *format = output->format;
    if (error && format->error)
        format->error(&canvas, error);
    else if (!error && outcome->verdict)
        format->verdict(&canvas, outcome->verdict);
    else if (!error)
        format->listing(&canvas, outcome->listing);
    struct error *failure = fflush(out) != 0 || ferror(out) ? cannot_write(output) : NULL;
    if (output->path && fclose(out) != 0 && !failure)
        failure = cannot_write(output);
    return failure;
}

static bool has_stacks(const struct outcome *outcome)
{
    if (outcome->listing)
        return outcome->listing->run->stacks != STACKS_OFF;
    return outcome->verdict->rows.at[0]->blame;
}

/* Charts have no place for what could not be measured. */
static void tell_doubts(const struct listing *listing)
{
    EACH(listed, listing->windows)
        if (listed->window->problem)
            tell("%s", run_window_error(listing->run, listed->window)->message);
    EACH(note, listing->notes)
        tell("%s", *note);
}

struct error *deliver_outcome(const struct options *options, const struct outcome *outcome)
{
    bool text_shown = false, chart = false;
    EACH(output, options->outputs) {
        if (output->format->needs_stacks && !has_stacks(outcome))
            return error_new("--format %s needs stacks; record with `allocdiff run --stacks`",
                             output->format->name);
        chart |= output->format->is_chart;
        text_shown |= !output->path && text_same(output->format->name, "text");
    }
    /* Files first: if one fails, stdout gets the error in place of a second document. */
    for (int to_stdout = 0; to_stdout <= 1; to_stdout++)
        EACH(output, options->outputs)
            if ((output->path == NULL) == to_stdout)
                TRY(write_output(options, output, outcome, NULL));
    if (outcome->listing && chart)
        tell_doubts(outcome->listing);
    if (outcome->verdict && !text_shown)
        tell("%s  %s", phrase_result(outcome->verdict), phrase_counts(outcome->verdict));
    return NULL;
}

void deliver_error(const struct options *options, const struct error *error)
{
    tell("%s", error->message);
    if (error->detail)
        fputs(error->detail, stderr);
    EACH(output, options->outputs)
        if (!overwrites_input(options, output) &&
            (output->format->error || (output->path && access(output->path, F_OK) == 0)))
            (void)!write_output(options, output, NULL, error);
}
