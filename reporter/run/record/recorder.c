/* Records one run: it prepares the dump and the environment, runs the program, and loads the result. */
#include "run/record/recorder.h"

#include "base/files.h"
#include "base/message.h"
#include "base/text.h"
#include "load/functions/nearest.h"
#include "load/functions/review.h"
#include "load/merge/checks.h"
#include "load/merge/load.h"
#include "load/merge/processes.h"
#include "load/merge/tests.h"
#include "load/symbols/sources.h"
#include "run/record/append.h"
#include "run/record/dropped.h"
#include "run/record/dump_file.h"
#include "run/record/inlined_records.h"
#include "run/record/program_file.h"
#include "run/record/progress.h"

#include <string.h>
#include <unistd.h>

struct error *recorder_open(struct recorder *recorder, const struct settings *settings)
{
    *recorder = (struct recorder){.settings = *settings, .fixed_addresses = subprocess_can_fix_addresses()};
    subprocess_catch_stops();
    TRY(folder_make_temporary(&recorder->scratch));
    return environment_find_shim(recorder->scratch, &recorder->library);
}

void recorder_close(const struct recorder *recorder)
{
    if (recorder->scratch)
        folder_remove(recorder->scratch);
}

static struct error *no_dump(const struct recorder *recorder, const struct run_request *request,
                             struct ending ending)
{
    const char *obstacle =
        program_file_obstacle(program_file_find(request->arguments[0], request->folder), recorder->library,
                              environment_build(&recorder->settings, recorder->library, request->dump));
    return error_new("%s wrote no dump, so nothing was measured: it %s", request->arguments[0],
                     obstacle ? obstacle
                              : text_format("%s before the shim could start; see that it runs on its own",
                                            ending_text(ending)));
}

/* Says which names are like the globs, if none of those has matched a function; or returns NULL. */
static const char *about_nearest_names(const struct run *run, const strings *globs)
{
    EACH(image, run->images)
        if ((*image)->suite && (*image)->suite->state == SUITE_HOOKED)
            return NULL;
    strings names = {0};
    EACH(glob, *globs) {
        const struct nearest nearest =
            text_same(*glob, "main") ? (struct nearest){0} : nearest_find(run, true, *glob);
        EACH(name, nearest.names)
            strings_add_new(&names, text_cut(*name, 200));
    }
    return names.count > 0 ? text_format("the nearest name%s %s", names.count == 1 ? " is" : "s are",
                                         text_join(&names, ", "))
                           : NULL;
}

static struct error *check_tests_found(struct run *run, const strings *globs)
{
    struct error *error = tests_check_found(run, globs->count > 0);
    const char *nearest = about_nearest_names(run, globs);
    if (error && nearest)
        error->message = text_format("%s; %s", error->message, nearest);
    else if (nearest)
        PUSH(run->notes, text_format("no function matches the glob of --tests; %s", nearest));
    return error;
}

/* The first place where the name is a word of the output, and not part of a list such as a filter. */
static const char *find_mention(const char *output, const char *name)
{
    const char *at = output;
    while (*name && (at = strstr(at, name)) && !strchr(" \n\"", at[strlen(name)]))
        at++;
    return at;
}

/* The end of a long suite's output may not show why a test failed, but the lines after its name do. */
static void keep_output(struct run *run, const char *output)
{
    enum { FAILURES_SHOWN = 16, LINES_SHOWN = 16 };
    run->last_output = subprocess_last_lines(output);
    size_t shown = 0;
    EACH(window, run->windows) {
        struct test *test = (*window)->test;
        const char *start =
            test && test->has_failed && !test->is_executable && shown++ < FAILURES_SHOWN
                ? find_mention(output, test->plain_name + test_prefix_length(test->plain_name))
                : NULL;
        while (start && start > output && start[-1] != '\n')
            start--;
        const char *end = start;
        for (size_t line = 0; end && *end && line < LINES_SHOWN; line++)
            end = strchrnul(end + 1, '\n');
        if (end && *end)
            test->output = subprocess_last_lines(text_copy_part(start, (size_t)(end - start)));
    }
}

static struct error *complete(const struct recorder *recorder, const struct run_request *request, pid_t pid,
                              struct recording *recording)
{
    const struct ending ending = recording->ending;
    if (access(request->dump, F_OK) != 0)
        return no_dump(recorder, request, ending);
    TRY(append_status(request->dump, ending, request->under_shell, recorder->session));
    TRY(run_load(request->dump, program_file_obstacle, &recording->run));
    if (recording->run->dumps.at[0]->images.at[0]->pid != pid) {
        unlink(request->dump);
        return error_new("%s is static or setuid, so each program that it starts is a run of its own and "
                         "replaces the last; "
                         "run those directly, or start them from a shell",
                         request->arguments[0]);
    }
    sources_find(&recording->run->stack_table, true, &recorder->settings.debug_folders);
    TRY(append_sources(request->dump, &recording->run->stack_table));
    /* The shim writes nothing of these globs, since a test that it cannot see has no symbol to match. */
    EACH(glob, recorder->settings.test_globs)
        hook_request_obtain(&((struct dump *)recording->run->dumps.at[0])->hook_requests, "tests", *glob);
    const hook_request_list requests = functions_review(recording->run, true);
    TRY(inlined_records_append(request->dump, &requests));
    TRY(dump_file_finish(request->dump, subprocess_stop_signal()));
    TRY(recorder->settings.tests && !request->is_partial
            ? check_tests_found(recording->run, &recorder->settings.test_globs)
            : run_check_measured(recording->run));
    return recording->run->no_stacks ? error_new("%s: %s", request->dump, recording->run->no_stacks) : NULL;
}

static struct error *run_command(const struct command *command, bool quiet, struct recording *recording,
                                 const char **output)
{
    if (!quiet)
        return subprocess_run(command, &recording->ending);
    struct error *error = subprocess_capture(*command, &recording->ending, output, NULL);
    recording->last_output = subprocess_last_lines(*output);
    return error ? error : subprocess_check_stop();
}

struct error *record(const struct recorder *recorder, const struct run_request *request,
                     struct recording *recording)
{
    *recording = (struct recording){0};
    TRY(subprocess_check_stop());
    TRY(dump_file_clear(request->dump));
    pid_t pid = 0;
    process_list outliving = {0};
    struct progress *progress =
        recorder->settings.tests ? progress_open(request->dump, request->title, !request->quiet) : NULL;
    const struct command command = {request->arguments,
                                    environment_build(&recorder->settings, recorder->library, request->dump),
                                    request->folder,
                                    .pid = &pid,
                                    .fixed_addresses = recorder->fixed_addresses,
                                    .in = request->input,
                                    .outliving = &outliving,
                                    .timeout = recorder->settings.timeout,
                                    .tick = progress ? progress_tick : NULL,
                                    .tick_arg = progress};
    const char *output = NULL;
    struct error *error = run_command(&command, request->quiet, recording, &output);
    if (progress)
        progress_close(progress, error);
    /* The dump is removed, so that no check can pass on the part of the work that was done before the run was
     * ended. */
    if (error)
        unlink(request->dump);
    if (!error && outliving.count > 0)
        message_print("the command left %s running, and the wait for that ended after %d s, so it is not "
                      "measured; have the command wait for it or stop it with SIGTERM, or leave it out with "
                      "--exclude process:NAME",
                      process_list_text(&outliving), DESCENDANT_WAIT_SECONDS);
    error = error ? error : complete(recorder, request, pid, recording);
    if (!error && output)
        keep_output(recording->run, output);
    mem_free((char *)output);
    if (error)
        error->detail = recording->last_output;
    else
        recording->about_variables =
            dropped_variables_advice(command.environment, recording->run, recording->ending);
    return error;
}

void wait_for_next_second(time_t second)
{
    while (time(NULL) == second && !subprocess_stop_signal())
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

double timeout_for_suspected_hang(double seconds)
{
    enum { TIME_FACTOR = 10, EXTRA_SECONDS = 30 };
    return (double)(int64_t)(TIME_FACTOR * seconds + EXTRA_SECONDS);
}
