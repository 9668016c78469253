/* allocdiff run: records one command, once or several times. */
#include "base/files.h"
#include "base/text.h"
#include "cli/commands/stages.h"
#include "judge/compare/compare.h"
#include "judge/compare/tests.h"
#include "load/merge/checks.h"
#include "run/record/dump_file.h"
#include "run/record/input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Numbers the path of a repeat: x.dump becomes x.1.dump, and the folder x/ becomes x.1/. */
static const char *repeat_path(const char *path, int64_t number)
{
    const char *suffix = text_ends(path, "/") ? "/" : text_ends(path, ".dump") ? ".dump" : "";
    return text_format("%.*s.%jd%s", (int)(strlen(path) - strlen(suffix)), path, (intmax_t)number, suffix);
}

static struct error *new_shard(const char *folder, const char **path)
{
    TRY(folder_make(folder));
    char *pattern = text_format("%srun-XXXXXXXXXXXX.dump", folder);
    const int fd = mkstemps(pattern, (int)strlen(".dump"));
    if (fd < 0)
        return error_new("%s: cannot be written to: %s; choose another folder", folder, strerror(errno));
    close(fd);
    *path = pattern;
    return NULL;
}

static struct error *record_once(const struct recorder *recorder, struct run_request request, runs *made,
                                 int *status)
{
    if (text_ends(request.dump, "/"))
        TRY(new_shard(request.dump, &request.dump));
    struct recording recording;
    TRY(record(recorder, &request, &recording));
    TRY(tests_check_run(recording.run, &(struct rules){0}));
    TRY(tests_check_passed(recording.run, &(struct rules){0}));
    TRY(run_check_functions(recording.run, &(strings){0}));
    const char *const warnings[] = {
        recording.run->unfinished, recording.run->signal_taken, recording.about_variables,
        recording.run->unseen_tests.count > 0 ? recording.run->unseen_tests.at->problem : NULL};
    for (size_t i = 0; i < LENGTH(warnings) && made->count == 0; i++)
        if (warnings[i])
            message_print("%s: %s", request.dump, warnings[i]);
    EACH(note, recording.run->notes)
        if (made->count == 0 &&
            (recording.run->has_tests || recording.run->dumps.at[0]->hook_requests.list.count > 0))
            message_print("%s: %s", request.dump, *note);
    PUSH(*made, recording.run);
    *status = ending_status(recording.ending);
    return NULL;
}

static void report_stability(const struct options *options, runs repeats)
{
    struct verdict *verdict;
    const struct error *error = compare_repeats(repeats, &verdict);
    if (error) {
        message_print("%s", error->message);
        return;
    }
    struct report report = {.verdict = verdict};
    if (verdict->counts.unstable > 0)
        report.explanation = blame_verdict(
            verdict, verdict->runs,
            &(struct blame_options){.function_table = stage_name_frames(options, verdict->runs)});
    struct arena scratch = {0};
    text_stability(&(struct destination){stderr, &scratch, .top = (size_t)options->top}, &report);
}

/* Dumps of an earlier run or series would be taken for this one's. Nothing is removed unless all can be. */
static struct error *remove_old_dumps(const char *path, int64_t repeats)
{
    strings old = {0};
    PUSH(old, path);
    for (int64_t number = 1; number <= repeats || access(repeat_path(path, number), F_OK) == 0; number++)
        PUSH(old, repeat_path(path, number));
    EACH(each, old)
        TRY(dump_file_check_removable(*each));
    EACH(each, old)
        TRY(dump_file_clear(*each));
    return NULL;
}

static struct error *record_repeats(const struct options *options, const struct recorder *recorder,
                                    const char *path, int *status)
{
    if (!text_ends(path, "/"))
        TRY(remove_old_dumps(path, options->repeat));
    struct repeated_input input = repeated_input_open();
    runs made = {0};
    time_t second = 0;
    for (int64_t number = 1; number <= options->repeat; number++) {
        if (number > 1 && number == options->repeat)
            wait_for_next_second(second);
        struct run_request request = {.arguments = options->command.at, .dump = repeat_path(path, number)};
        int own_status;
        TRY(repeated_input_begin(&input, &request.input));
        struct error *error = record_once(recorder, request, &made, &own_status);
        TRY(repeated_input_end(&input));
        TRY(error);
        *status = *status ? *status : own_status;
        second = number == 1 ? time(NULL) : second;
    }
    if (made.count > 1)
        report_stability(options, made);
    return NULL;
}

struct error *command_run(const struct options *options, struct outcome *outcome)
{
    const char *path = options->dump ? options->dump : "countalloc.dump";
    struct recorder recorder;
    struct error *error = stage_open_recorder(options, &recorder);
    if (!error)
        error = options->repeat
                    ? record_repeats(options, &recorder, path, &outcome->status)
                    : record_once(&recorder, (struct run_request){options->command.at, .dump = path},
                                  &(runs){0}, &outcome->status);
    recorder_close(&recorder);
    if (!error && !options->dump)
        message_print("wrote %s", options->repeat ? "countalloc.N.dump" : path);
    if (error || outcome->status == 128 + subprocess_stop_signal())
        outcome->stop_signal = subprocess_stop_signal();
    return error;
}
