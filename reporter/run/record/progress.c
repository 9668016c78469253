/* Counts the suite and test records that have been added to a dump, and prints the count. */
#include "run/record/progress.h"

#include "base/json.h"
#include "base/message.h"
#include "base/subprocess.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* In seconds. */
enum { FIRST_LOG_LINE = 10, LOG_PERIOD = 30, SHARED_TERMINAL_PERIOD = 5, SLOW_TEST = 5 };

struct running_test {
    const char *image, *record;
    double since;
};

struct progress {
    const char *path, *title;
    FILE *dump;
    char *line;
    size_t capacity;
    size_t listed, done;
    VECTOR(struct running_test) running; /* oldest first */
    double began, period, next_line;     /* with no period, the line is rewritten at each tick */
    bool is_shown;
};

static size_t expected_tests;
static const char *expected_purpose;

void progress_expect(const char *purpose)
{
    expected_tests = 0;
    expected_purpose = purpose;
}

struct progress *progress_open(const char *dump, const char *side, bool shares_terminal)
{
    const bool is_terminal = isatty(STDERR_FILENO) && !text_same(getenv("TERM"), "dumb");
    const double now = monotonic_seconds();
    const char *title = !side              ? ""
                        : expected_purpose ? text_format("%s, %s: ", side, expected_purpose)
                                           : text_format("%s: ", side);
    struct progress *progress = NEW(struct progress, dump, title, .began = now);
    if (!is_terminal || (shares_terminal && isatty(STDOUT_FILENO))) {
        progress->period = is_terminal ? SHARED_TERMINAL_PERIOD : LOG_PERIOD;
        progress->next_line = now + (is_terminal ? SHARED_TERMINAL_PERIOD : FIRST_LOG_LINE);
    }
    return progress;
}

static void forget_test(struct progress *progress, const char *image)
{
    EACH(test, progress->running)
        if (text_same(test->image, image)) {
            mem_free((char *)test->image);
            mem_free((char *)test->record);
            memmove(test, test + 1,
                    (size_t)(progress->running.at + --progress->running.count - test) * sizeof *test);
            progress->done++;
            return;
        }
}

/* The shim starts each record with its type and its image. A suite may have many thousands of tests, so a
 * test's record is parsed only if its name is shown. */
static void take_line(struct progress *progress, const char *line)
{
    static const char test[] = "{\"type\":\"test\",\"image\":\"";
    if (text_starts(line, "{\"type\":\"suite\"")) {
        json_t *record = json_loads(line, 0, NULL);
        progress->listed += (size_t)json_integer_value(json_object_get(record, "tests"));
        json_decref(record);
    }
    if (!text_starts(line, test))
        return;
    const char *rest = line + strlen(test), *image = text_copy_part(rest, strcspn(rest, "\""));
    forget_test(progress, image);
    if (text_starts(rest + strlen(image), "\",\"state\":\"running\""))
        PUSH(progress->running, (struct running_test){image, text_copy(line), monotonic_seconds()});
    else
        mem_free((char *)image);
}

static const char *window_of(const struct running_test *test)
{
    json_t *record = json_loads(test->record, 0, NULL);
    const char *window = json_string_value(json_object_get(record, "window"));
    window = text_copy(window ? window : "a test");
    json_decref(record);
    return window;
}

/* A line that is still being written is left for the next time. */
static void read_on(struct progress *progress)
{
    if (!progress->dump && !(progress->dump = fopen(progress->path, "re")))
        return;
    clearerr(progress->dump);
    for (ssize_t length; (length = getline(&progress->line, &progress->capacity, progress->dump)) > 0;) {
        if (progress->line[length - 1] != '\n') {
            fseek(progress->dump, -length, SEEK_CUR);
            return;
        }
        take_line(progress, progress->line);
    }
}

static const char *duration_text(double seconds)
{
    return seconds < 90 ? text_format("%.0f s", seconds + 0.5) : text_format("%.0f min", seconds / 60);
}

/* The total is only that of the executables met so far, whose frameworks say how many tests they have. */
static const char *status_text(const struct progress *progress, double now)
{
    const size_t total = expected_tests > progress->listed ? expected_tests : progress->listed,
                 done = progress->done;
    const char *text =
        total == 0 && done == 0
            ? text_format("%srunning", progress->title)
            : text_format("%s%s of %s tests", progress->title, number_text((long double)done, 0),
                          number_text((long double)(total > done ? total : done), 0));
    if (done > 0 && total > done + progress->running.count)
        text = text_format("%s, about %s left", text,
                           duration_text((now - progress->began) / (double)done * (double)(total - done)));
    const struct running_test *oldest = progress->running.count > 0 ? progress->running.at : NULL;
    if (oldest && now - oldest->since >= SLOW_TEST)
        text = text_format("%s; %s has run for %s (--timeout sets a limit)", text,
                           text_plain(window_of(oldest)), duration_text(now - oldest->since));
    return text;
}

void progress_tick(void *arg)
{
    struct progress *progress = arg;
    read_on(progress);
    const double now = monotonic_seconds();
    if (now < progress->next_line)
        return;
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    if (progress->period > 0) {
        message_print("%s", status_text(progress, now));
        progress->next_line = now + progress->period;
    } else {
        struct winsize size = {0};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
        fprintf(stderr, "\r\033[K%s",
                text_cut(text_format("allocdiff: %s", status_text(progress, now)),
                         size.ws_col > 20 ? size.ws_col - 5U : 200));
        progress->is_shown = true;
    }
    arena_clear(&scratch);
}

void progress_close(struct progress *progress, struct error *error)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    if (error || expected_tests == 0)
        read_on(progress);
    expected_tests = expected_tests > 0 ? expected_tests : progress->done;
    strings names = {0};
    EACH(test, progress->running)
        PUSH(names, text_cut(window_of(test), 200));
    if (error && names.count > 0 && !subprocess_stop_signal())
        error->message = text_format("%s had not finished: %s", text_join(&names, ", "), error->message);
    if (progress->dump)
        fclose(progress->dump);
    free(progress->line);
}
