/* Finds a server's dump through /proc, signals the server, and reads its answers from the dump. */
#include "run/server/server.h"

#include "base/process_tree.h"
#include "base/text.h"
#include "load/dump/reader.h"
#include "load/merge/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A request, as countalloc-dump(5) lays it out. */
enum { MARK_WINDOW = 0x4a, MARK_TOTALS = 0x4b, MARK_SHIFT = 56 };

/* Where the shim keeps the dump, unless the limit on descriptors is lower. */
enum { USUAL_DESCRIPTOR = 1024 };

static const char how_to_listen[] = "start it with LD_PRELOAD=libcountalloc.so and COUNTALLOC_SIGNAL=USR2";

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* The last number in a line of /proc/PID/status, or 0 if the process has ended. */
static uint64_t status_number(pid_t pid, const char *name, int base)
{
    uint64_t number = 0;
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    char *text = process_status(pid), *line = text ? strstr(text, text_format("\n%s:\t", name)) : NULL;
    if (line) {
        *strchrnul(line + 1, '\n') = '\0';
        number = strtoull(strrchr(line, '\t') + 1, NULL, base);
    }
    arena_clear(&scratch);
    return number;
}

int64_t process_own_pid(pid_t pid)
{
    return (int64_t)status_number(pid, "NSpid", 10);
}

static bool has_signal(const struct server *server, const char *mask_name)
{
    const int64_t number = server->image->signal;
    return number > 0 && number < NSIG && status_number(server->pid, mask_name, 16) >> (number - 1) & 1;
}

/* The path of one of the process's descriptors that passes the test, or NULL. */
static const char *find_descriptor(pid_t pid, bool (*test)(const char *path, const void *arg),
                                   const void *arg)
{
    const char *found = text_format("/proc/%d/fd/%d", pid, USUAL_DESCRIPTOR);
    if (test(found, arg))
        return found;
    found = NULL;
    glob_t descriptors = {0};
    glob(text_format("/proc/%d/fd/*", pid), GLOB_NOSORT, NULL, &descriptors);
    for (size_t i = descriptors.gl_pathc; i-- > 0 && !found;)
        if (test(descriptors.gl_pathv[i], arg))
            found = text_copy(descriptors.gl_pathv[i]);
    globfree(&descriptors);
    return found;
}

static bool is_dump_in_use(const char *path, const void *unused)
{
    (void)unused;
    static const char header[] = "{\"format\":\"countalloc\"";
    struct stat status;
    char start[sizeof header] = "";
    const int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    const bool found =
        dump_is_in_use(fd) && read(fd, start, sizeof start - 1) > 0 && strcmp(start, header) == 0;
    close(fd);
    return found;
}

static bool is_this_dump(const char *path, const void *live)
{
    const struct stat *wanted = &((const struct live_dump *)live)->status;
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == wanted->st_dev && status.st_ino == wanted->st_ino;
}

bool live_dump_is_held_by(const struct live_dump *live, pid_t pid)
{
    return find_descriptor(pid, is_this_dump, live);
}

/* Servers overwrite the environment that /proc shows, but the shim keeps the dump open. */
static struct error *find_dump(pid_t pid, const char **path)
{
    if (access(text_format("/proc/%d/fd", pid), R_OK) != 0)
        return error_new("pid %d: %s; run as its user or as root", pid, strerror(errno));
    if ((*path = find_descriptor(pid, is_dump_in_use, NULL)))
        return NULL;
    return error_new("pid %d has no dump open, and was sent no signal; %s, or name its dump with --dump", pid,
                     how_to_listen);
}

static struct error *open_dump(const char *path, live_dumps *known, struct live_dump **result)
{
    EACH(live, *known)
        if (is_this_dump(path, *live)) {
            *result = *live;
            return NULL;
        }
    struct live_dump *live = *result = NEW(struct live_dump);
    TRY(json_lines_open(&live->lines, path));
    fstat(live->lines.fd, &live->status);
    live->path = text_format("/proc/self/fd/%d", live->lines.fd);
    live->dump = NEW(struct dump, .path = path, .stack_table = NEW(struct stack_table));
    PUSH(*known, live);
    return NULL;
}

struct error *live_dump_follow(struct live_dump *live)
{
    return dump_read_more(live->dump, &live->lines);
}

const struct image *live_dump_image(struct live_dump *live, int64_t own_pid)
{
    return *map_pair_slot(&live->dump->images_by_pid, (uint64_t)own_pid, 0);
}

struct error *server_check_listening(const struct server *server)
{
    if (server->image && image_fault(server->image, "signal-taken"))
        return error_new("pid %d took signal %d for itself, and was not sent it; choose another with "
                         "COUNTALLOC_SIGNAL",
                         server->pid, (int)server->image->signal);
    if (!server->image || server->image->ending.kind != END_NONE || !has_signal(server, "SigCgt"))
        return error_new("pid %d is not listening for a signal, and was sent none; %s", server->pid,
                         how_to_listen);
    return NULL;
}

struct error *server_attach(struct server *server, pid_t pid, const char *dump, live_dumps *known)
{
    *server = (struct server){.pid = pid};
    const int64_t own_pid = process_own_pid(pid);
    if (!own_pid)
        return error_new("pid %d: no such process; check --pid", pid);
    if (!dump)
        TRY(find_dump(pid, &dump));
    TRY(open_dump(dump, known, &server->live));
    TRY(live_dump_follow(server->live));
    server->image = live_dump_image(server->live, own_pid);
    return server_check_listening(server);
}

static bool has_ended(const struct server *server)
{
    return server->image->ending.kind != END_NONE || !process_own_pid(server->pid);
}

static struct error *no_answer(const struct server *server)
{
    if (has_ended(server))
        return error_new("pid %d ended before it answered; keep it running until the window closes",
                         server->pid);
    const char *cause = has_signal(server, "SigBlk")
                            ? "the signal is blocked; choose another with COUNTALLOC_SIGNAL"
                            : "it is stopped, or reads the signal itself, or its disk is full; "
                              "choose another with COUNTALLOC_SIGNAL, or raise --timeout";
    return error_new("pid %d did not acknowledge signal %d, and the wait timed out after %g s: %s",
                     server->pid, (int)server->image->signal, server->timeout, cause);
}

struct error *server_send(struct server *server, enum request request, double timeout)
{
    TRY(live_dump_follow(server->live));
    if (has_ended(server))
        return no_answer(server);
    TRY(server_check_listening(server));
    const uint64_t mark = request == REQUEST_TOTALS ? MARK_TOTALS : MARK_WINDOW;
    const uint64_t deadline = now_ms() + (uint64_t)(timeout * 1000);
    server->timeout = timeout;
    server->request = mark << MARK_SHIFT | deadline << 1 | (request != REQUEST_CLOSE);
    if (sigqueue(server->pid, (int)server->image->signal,
                 (union sigval){.sival_ptr = (void *)server->request}) == 0)
        return NULL;
    return error_new("pid %d: cannot be signalled: %s; check that it still runs, as your user", server->pid,
                     strerror(errno));
}

static struct error *refusal(const struct server *server)
{
    const int number = (int)server->image->signal;
    if (server->request & 1)
        return error_new("pid %d already has a signal window open; close it first with `kill -%d %d`",
                         server->pid, number, server->pid);
    return error_new(
        "pid %d had its window closed by another signal %d; keep others from signalling %d, and try "
        "again",
        server->pid, number, server->pid);
}

struct error *server_await(struct server *server)
{
    /* A request that the shim took just before its deadline still gets this long to be answered. */
    enum { GRACE_MS = 50 };
    const uint64_t deadline = (server->request & ((UINT64_C(1) << MARK_SHIFT) - 1)) >> 1;
    const struct answer *answer = &server->image->answer;
    for (bool last_look = false;;) {
        TRY(live_dump_follow(server->live));
        if (answer->request == (int64_t)server->request)
            return answer->refused || !answer->window ? refusal(server) : NULL;
        if (last_look)
            return no_answer(server);
        last_look = now_ms() > deadline + GRACE_MS || has_ended(server);
        if (!last_look)
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}
