/* Starts a test executable again, in the folder and the environment that its runner gave it. */
#include "run/suites/executable.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OUTPUT_KEPT = 4096 };

static bool same_variable(const char *a, const char *b)
{
    const size_t length = strcspn(a, "=");
    return length == strcspn(b, "=") && strncmp(a, b, length) == 0;
}

/* This process's environment, changed as in the `variables` of struct framework. */
static char *const *environment_with(const char *preload, const char *role,
                                     const struct executable *executable, const char *const *variables)
{
    strings changes = {0}, environment = {0};
    PUSH(changes, *preload ? text_format("LD_PRELOAD=%s", preload) : "LD_PRELOAD");
    PUSH(changes, text_format("COUNTALLOC_TESTS=%s%s", role, executable->settings + ROLE_LENGTH));
    for (; variables && *variables; variables++)
        PUSH(changes, *variables);
    for (char **entry = environ; *entry; entry++) {
        bool is_changed = false;
        EACH(change, changes)
            is_changed |= same_variable(*change, *entry);
        if (!is_changed)
            PUSH(environment, *entry);
    }
    EACH(change, changes)
        if (strchr(*change, '='))
            PUSH(environment, *change);
    PUSH(environment, NULL);
    return (char *const *)environment.at;
}

static char *const *planned_environment(const struct executable *executable, const char *const *variables)
{
    const char *role = text_format("%0*d", ROLE_LENGTH, executable->plan_descriptor);
    return environment_with(executable->preload, role, executable, variables);
}

struct error *executable_open(struct executable *executable, int count, char **arguments)
{
    const char *run = getenv("COUNTALLOC_RUN"), *settings = getenv("COUNTALLOC_TESTS");
    if (count <= HAND_OVER_ARGUMENTS || !run || !strchr(run, '/') || !settings ||
        strlen(settings) <= ROLE_LENGTH || !framework_named(arguments[HAND_OVER_FRAMEWORK]))
        return error_new("the shim and allocdiff do not match; install both from one release");
    *executable = (struct executable){.framework = framework_named(arguments[HAND_OVER_FRAMEWORK]),
                                      .path = arguments[HAND_OVER_PATH],
                                      .name = arguments[HAND_OVER_ARGUMENTS],
                                      .image = arguments[HAND_OVER_IMAGE],
                                      .dump = strchr(run, '/'),
                                      .preload = arguments[HAND_OVER_PRELOAD],
                                      .settings = settings,
                                      .plan_descriptor = (int)strtol(arguments[HAND_OVER_PLAN], NULL, 10)};
    for (int i = HAND_OVER_ARGUMENTS + 1; i < count; i++)
        PUSH(executable->words, arguments[i]);
    executable->invocation = (struct invocation){
        basename(executable->path), arguments_split(&executable->words, executable->framework->takes_word)};
    executable->plan = mmap(NULL, sizeof *executable->plan, PROT_READ | PROT_WRITE, MAP_SHARED,
                            executable->plan_descriptor, 0);
    if (executable->plan == MAP_FAILED)
        return error_new("%s: the shim's plan cannot be read: %s; raise the limit on memory",
                         executable->path, strerror(errno));
    executable->prefix = text_copy(executable->plan->name);
    executable->test_environment = planned_environment(executable, executable->framework->variables);
    return NULL;
}

static struct command command_for(const struct executable *executable, const strings *words,
                                  char *const *environment)
{
    strings arguments = {0};
    PUSH(arguments, executable->name);
    EACH(word, *words)
        PUSH(arguments, *word);
    PUSH(arguments, NULL);
    /* A path without a slash would be looked for in PATH. */
    return (struct command){
        arguments.at, environment,
        .program = text_format("%s%s", strchr(executable->path, '/') ? "" : "./", executable->path)};
}

struct error *executable_ask(const struct executable *executable, const strings *words, struct ending *ending,
                             const char **output)
{
    const strings preloads = text_split(executable->preload, ": ");
    strings others = {0};
    EACH(library, preloads)
        if (!text_starts(basename(*library), "libcountalloc"))
            PUSH(others, *library);
    const char *errors;
    return subprocess_capture(
        command_for(executable, words,
                    environment_with(text_join(&others, ":"), ROLE_NONE, executable, NULL)),
        ending, output, &errors);
}

/* Copies a file in memory to `destination`, closes it, and returns the end of its text. */
static const char *pass_on(int fd, FILE *destination)
{
    char buffer[OUTPUT_KEPT];
    off_t offset = 0;
    for (ssize_t got; (got = pread(fd, buffer, sizeof buffer, offset)) > 0; offset += got)
        fwrite(buffer, 1, (size_t)got, destination);
    fflush(destination);
    const ssize_t got = pread(fd, buffer, sizeof buffer, offset > OUTPUT_KEPT ? offset - OUTPUT_KEPT : 0);
    close(fd);
    return text_copy_part(buffer, got > 0 ? (size_t)got : 0);
}

static bool outputs_are_joined(void)
{
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
           out.st_ino == err.st_ino;
}

static struct error *run_planned(const struct executable *executable, const struct command *command,
                                 const char *window, struct test_process *process)
{
    struct plan_header *plan = executable->plan;
    snprintf(plan->name, sizeof plan->name, "%s", window);
    plan->bodies = 0;
    *process = (struct test_process){.output = ""};
    struct error *error = subprocess_run(command, &process->ending);
    process->bodies = plan->bodies;
    return error;
}

/* The test always writes to a file, because libc sizes a stream's buffer by what the stream leads to. */
struct error *executable_run_test(const struct executable *executable, const strings *words,
                                  const char *window, struct test_process *process)
{
    struct command command = command_for(executable, words, executable->test_environment);
    command.is_redirected = true;
    command.out = memfd_create("out", MFD_CLOEXEC);
    command.err = outputs_are_joined() ? command.out : memfd_create("err", MFD_CLOEXEC);
    struct error *error = run_planned(executable, &command, window, process);
    process->output = pass_on(command.out, stdout);
    if (command.err != command.out)
        process->output = text_format("%s%s", process->output, pass_on(command.err, stderr));
    return error;
}

struct error *executable_run_whole(const struct executable *executable, struct test_process *process)
{
    const struct command command =
        command_for(executable, &executable->words, planned_environment(executable, NULL));
    return run_planned(executable, &command, "", process);
}

struct error *executable_resume(const struct executable *executable)
{
    const struct command command = command_for(
        executable, &executable->words, environment_with(executable->preload, ROLE_NONE, executable, NULL));
    close(executable->plan_descriptor);
    execve(command.program, (char *const *)command.arguments, command.environment);
    return error_new("%s: cannot be run again: %s; check that nothing removes it", executable->path,
                     strerror(errno));
}
