/* Starts a command with posix_spawn, and waits for it and for what it leaves running. */
#include "base/subprocess.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LAST_LINES = 15, LINE_SHOWN = 300, OUTPUT_KEPT = 256 << 20 };
#define CURRENT_PERSONALITY 0xffffffff

static volatile sig_atomic_t stop_signal;
static volatile pid_t running; /* negative for a process group */

static process_list left_running;

static void on_stop(int number, siginfo_t *info, void *context)
{
    (void)context;
    const int saved_errno = errno;
    /* A signal from the terminal has already reached every process in the foreground. */
    if (running < 0 || (running > 0 && info->si_code != SI_KERNEL))
        kill(running, stop_signal && running < 0 ? SIGKILL : number);
    stop_signal = number;
    errno = saved_errno;
}

void subprocess_catch_stops(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_sigaction = on_stop, .sa_flags = SA_SIGINFO}, NULL);
    }
}

int subprocess_stop_signal(void)
{
    return stop_signal;
}

struct error *subprocess_check_stop(void)
{
    return stop_signal ? error_new("interrupted; nothing was judged") : NULL;
}

bool subprocess_can_fix_addresses(void)
{
    const unsigned long old = (unsigned long)personality(CURRENT_PERSONALITY);
    const bool allowed =
        personality(old | ADDR_NO_RANDOMIZE) != -1 && personality(CURRENT_PERSONALITY) & ADDR_NO_RANDOMIZE;
    personality(old);
    return allowed;
}

/* Returns 0 or an errno. */
static int spawn(const struct command *command, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    if (command->in)
        posix_spawn_file_actions_adddup2(&actions, command->in, STDIN_FILENO);
    if (command->background) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    }
    if (command->background || command->is_redirected) {
        posix_spawn_file_actions_adddup2(&actions, command->out, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, command->err, STDERR_FILENO);
    }
    /* The personality is inherited, and takes effect at the child's exec. */
    const unsigned long old = (unsigned long)personality(CURRENT_PERSONALITY);
    if (command->fixed_addresses)
        personality(old | ADDR_NO_RANDOMIZE);
    const int error = posix_spawnp(pid, command->program ? command->program : command->arguments[0], &actions,
                                   &attributes, (char *const *)command->arguments,
                                   command->environment ? command->environment : environ);
    personality(old);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Spawns the command in its folder. glibc 2.28 has no spawn action for that, so allocdiff steps into the
 * folder and back; its other threads use no paths. Returns 0 or an errno. */
static int start(const struct command *command, pid_t *pid)
{
    if (!command->folder)
        return spawn(command, pid);
    const int own_folder = open(".", O_PATH | O_CLOEXEC);
    if (own_folder < 0)
        return errno;
    const int error = chdir(command->folder) == 0 ? spawn(command, pid) : errno;
    (void)!fchdir(own_folder);
    close(own_folder);
    return error;
}

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Sleeps until a child ends, a signal is handled, or the deadline passes. SIGCHLD must be blocked. */
static void sleep_until(double deadline)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    const double left = fmax(0, fmin(deadline - monotonic_seconds(), 3600));
    sigtimedwait(&child, NULL, &(struct timespec){(time_t)left, (long)(fmod(left, 1) * 1e9)});
}

/* Reaps the orphans that have ended, too. Returns false if the deadline passed first. */
static bool await_command(const struct command *command, pid_t pid, double deadline, int *status)
{
    for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) != pid && ended >= 0;) {
        if (ended > 0)
            continue;
        if (monotonic_seconds() >= deadline)
            return false;
        if (command->tick)
            command->tick(command->tick_arg);
        sleep_until(command->tick ? fmin(deadline, monotonic_seconds() + 0.25) : deadline);
    }
    return true;
}

/* The descendants of allocdiff that no earlier command left running. A search of /proc can miss the child of
 * a process that forks and ends meanwhile, so it is repeated until no child has ended during it. */
static process_list new_descendants(void)
{
    process_list found = {0};
    pid_t ended;
    do {
        while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
            continue;
        if (ended == 0)
            found = process_tree_descendants(getpid(), &left_running);
    } while (ended == 0 && found.count == 0 && waitpid(-1, NULL, WNOHANG) > 0);
    return found;
}

/* Waits for the descendants that outlive a command. Returns those that are still running at the deadline. */
static process_list await_descendants(double deadline)
{
    const int stopped_before = stop_signal;
    process_list living;
    while ((living = new_descendants()).count > 0 && monotonic_seconds() < deadline &&
           stop_signal == stopped_before)
        sleep_until(deadline);
    return living;
}

static struct error *end_late_run(const struct command *command)
{
    const process_list living = new_descendants();
    process_tree_kill(&left_running);
    await_descendants(monotonic_seconds() + DESCENDANT_WAIT_SECONDS);
    return error_new("%s was still running after --timeout %g s, so the run was ended; find what hangs, or "
                     "allow more time",
                     living.count > 0 ? process_list_text(&living) : command->arguments[0], command->timeout);
}

/* A shell ends at once on a signal, while a compiler that it started still removes its temporary files. */
static void await_group(pid_t group)
{
    const double deadline = monotonic_seconds() + 0.5;
    while (kill(-group, 0) == 0 && monotonic_seconds() < deadline)
        if (waitpid(-group, NULL, WNOHANG) <= 0)
            sleep_until(monotonic_seconds() + 0.01);
}

/* Waits for the command, and then for its descendants if the caller asked for that. */
static struct error *await_all(const struct command *command, pid_t pid, int *status)
{
    const double deadline = command->timeout > 0 ? monotonic_seconds() + command->timeout : INFINITY;
    const bool in_time = await_command(command, pid, deadline, status);
    running = 0;
    if (!in_time)
        return end_late_run(command);
    if (command->background && stop_signal) {
        await_group(pid);
        kill(-pid, SIGKILL);
        process_tree_kill(&left_running);
    }
    if (!command->outliving)
        return NULL;
    *command->outliving = await_descendants(fmin(deadline, monotonic_seconds() + DESCENDANT_WAIT_SECONDS));
    if (command->outliving->count > 0 && monotonic_seconds() >= deadline)
        return end_late_run(command);
    EACH(process, *command->outliving)
        PUSH(left_running, *process);
    return NULL;
}

struct error *subprocess_run(const struct command *command, struct ending *ending)
{
    const int stopped_before = stop_signal;
    /* As a child subreaper, allocdiff adopts the command's orphans, and so can wait for a daemon. A build's
     * orphans, such as a compiler cache's server, go to init as usual. */
    prctl(PR_SET_CHILD_SUBREAPER, command->outliving != NULL);
    pid_t pid = 0;
    const int failure = start(command, &pid);
    if (failure)
        return error_new("%s: cannot be run: %s; check the command%s", command->arguments[0],
                         strerror(failure), command->folder ? ", and that the build makes it" : "");
    if (command->pid)
        *command->pid = pid;
    running = command->background ? -pid : pid;
    if (stop_signal && !stopped_before)
        kill(running, stop_signal);
    sigset_t child, old_mask;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child, &old_mask);
    int status = 0;
    struct error *error = await_all(command, pid, &status);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    *ending = WIFSIGNALED(status) ? (struct ending){END_SIGNAL, WTERMSIG(status), NULL}
                                  : (struct ending){END_EXIT, WEXITSTATUS(status), NULL};
    return error;
}

static const char *take_output(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    const size_t length = status.st_size < OUTPUT_KEPT ? (size_t)status.st_size : OUTPUT_KEPT;
    char *text = mem_resize(NULL, length + 1, 1);
    const ssize_t got = pread(fd, text, length, status.st_size - (off_t)length);
    text[got > 0 ? got : 0] = '\0';
    close(fd);
    return text;
}

struct error *subprocess_capture(struct command command, struct ending *ending, const char **out,
                                 const char **err)
{
    command.background = true;
    command.out = memfd_create("out", MFD_CLOEXEC);
    command.err = err ? memfd_create("err", MFD_CLOEXEC) : command.out;
    struct error *error = subprocess_run(&command, ending);
    *out = take_output(command.out);
    if (err)
        *err = take_output(command.err);
    return error;
}

const char *subprocess_last_lines(const char *output)
{
    const size_t length = strlen(output), tail = (size_t)LAST_LINES * LINE_SHOWN;
    char *rest = text_copy(output + (length > tail ? length - tail : 0));
    strings lines = {0};
    for (const char *line; (line = strsep(&rest, "\r\n"));)
        if (*line)
            PUSH(lines, text_format("  | %s\n", text_plain(text_cut(line, LINE_SHOWN))));
    const uint32_t skipped = lines.count > LAST_LINES ? lines.count - LAST_LINES : 0;
    return lines.count > 0 ? text_join(&(strings){lines.at + skipped, lines.count - skipped, 0}, "") : NULL;
}
