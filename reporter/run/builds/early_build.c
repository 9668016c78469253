/* A child process enters the sandbox and supervises the build. allocdiff shuts its end of a socket pair when
 * base is built, and the supervisor writes each new outcome to its own. */
#include "run/builds/early_build.h"

#include "base/files.h"
#include "base/text.h"
#include "run/builds/sandbox.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 100 };

struct supervisor {
    int channel, network_attempts;
    pid_t build;
    int64_t least_memory; /* that must stay available while both builds run */
    bool is_paused, is_abandoned;
};

static bool is_readable(int fd, int milliseconds)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, milliseconds) > 0;
}

static int64_t available_memory(void)
{
    static const char key[] = "MemAvailable:";
    char *text;
    size_t length;
    const char *line = file_read("/proc/meminfo", 1 << 20, &text, &length) ? NULL : strstr(text, key);
    return line ? strtoll(line + strlen(key), NULL, 10) : 0;
}

static bool base_leaves_a_processor(void)
{
    const process_list base = process_tree_descendants_except(
        getppid(), &(process_list){&(struct process_info){.pid = getpid()}, 1, 1});
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
           process_list_busy_threads(&base) < (size_t)CPU_COUNT(&allowed);
}

/* While base's build uses every processor, head's is paused. It would gain nothing, and would compile the
 * files that base's is about to put in a compiler cache. */
static void supervise(void *context)
{
    struct supervisor *supervisor = context;
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    const bool is_alone = is_readable(supervisor->channel, 0);
    supervisor->is_abandoned |= subprocess_stop_signal() || is_readable(supervisor->network_attempts, 0) ||
                                (!is_alone && available_memory() < supervisor->least_memory);
    const bool must_pause = !is_alone && !base_leaves_a_processor();
    if (supervisor->is_abandoned)
        process_tree_kill(&(process_list){0});
    else if (must_pause != supervisor->is_paused)
        kill(-supervisor->build, must_pause ? SIGSTOP : SIGCONT);
    supervisor->is_paused = must_pause;
    arena_clear(&scratch);
}

/* ccache is made to be shared by builds that run at once. */
static void add_cache_folder(strings *folders, const char *setting)
{
    struct ending ending;
    const char *output, *errors;
    if (subprocess_capture(
            (struct command){.arguments = (const char *[]){"ccache", "--get-config", setting, NULL}}, &ending,
            &output, &errors))
        return;
    const char *folder = text_copy_part(output, strcspn(output, "\n"));
    if (*folder == '/' && access(folder, W_OK) == 0)
        PUSH(*folders, folder);
}

/* A build may go on after the sandbox has refused it something, and then have another result. */
static bool was_refused(const char *output)
{
    const locale_t users = newlocale(LC_ALL_MASK, "", (locale_t)0);
    return strstr(output, strerror(EROFS)) || (users && strstr(output, strerror_l(EROFS, users)));
}

static void report(int channel, enum early_outcome outcome)
{
    if (send(channel, &outcome, sizeof outcome, MSG_NOSIGNAL) < 0)
        _exit(1);
}

static void run_supervisor(int channel, const struct ab_side *head, struct command command,
                           const char *temporary)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    struct supervisor supervisor = {channel, .least_memory = available_memory() / 3};
    do
        if (is_readable(channel, POLL_MILLISECONDS) || subprocess_stop_signal())
            return;
    while (!base_leaves_a_processor());
    strings writable = {0};
    PUSH(writable, temporary);
    add_cache_folder(&writable, "cache_dir");
    add_cache_folder(&writable, "temporary_dir");
    /* If memory runs out, as under a container's limit, the kernel is to kill this build and not base's. */
    if (folder_make(temporary) || file_write_temporary("/proc/self/oom_score_adj", "1000") ||
        (supervisor.network_attempts = sandbox_enter(head, &writable)) < 0)
        return;
    report(channel, EARLY_FAILED);
    setenv("TMPDIR", temporary, true);
    process_list outliving = {0};
    command.outliving = &outliving;
    command.pid = &supervisor.build;
    command.tick = supervise;
    command.tick_arg = &supervisor;
    struct ending ending;
    const char *output;
    if (!subprocess_capture(command, &ending, &output, NULL) && ending_status(ending) == 0 &&
        outliving.count == 0 && !supervisor.is_abandoned && !is_readable(supervisor.network_attempts, 0) &&
        !was_refused(output))
        report(channel, EARLY_BUILT);
    process_tree_kill(&(process_list){0});
}

struct early_build early_build_start(const struct ab_side *head, struct command command,
                                     const char *temporary)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct early_build){.supervisor = -1};
    const pid_t child = fork();
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0) {
        run_supervisor(ends[1], head, command, temporary);
        _exit(0);
    }
    if (child < 0)
        close(ends[0]);
    return (struct early_build){
        child, ends[0],
        text_format("%s%s", head->idle_surroundings, head->run_path + strlen(head->run_surroundings))};
}

enum early_outcome early_build_finish(struct early_build early, bool cancels)
{
    enum early_outcome outcome = EARLY_NOT_STARTED;
    if (early.supervisor < 0)
        return outcome;
    shutdown(early.channel, SHUT_WR);
    /* Once the supervisor has been reaped, its pid may be another's. */
    do
        if ((cancels || subprocess_stop_signal()) && waitpid(early.supervisor, NULL, WNOHANG) == 0)
            kill(early.supervisor, SIGTERM);
    while (!is_readable(early.channel, POLL_MILLISECONDS) ||
           recv(early.channel, &outcome, sizeof outcome, 0) > 0);
    close(early.channel);
    waitpid(early.supervisor, NULL, 0);
    rmdir(early.mount_point);
    return outcome;
}
