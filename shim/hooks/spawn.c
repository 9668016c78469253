/* The ways in which libc starts a program in a new process. */
#include "process/new_program.h"
#include "process/startup.h"
#include "runtime/config.h"
#include "runtime/next.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The pid of the process that a pidfd stands for, or 0 if /proc does not say. */
static pid_t pid_of_descriptor(int pidfd)
{
    char path[48] = "/proc/self/fdinfo/", text[512] = "";
    text_append_number(path, sizeof path, (uint32_t)pidfd, 10, 1);
    const long fd = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    SYS(read, fd, text, sizeof text - 1);
    SYS(close, fd);
    const char *line = strstr(text, "\nPid:\t");
    pid_t pid = 0;
    for (const char *digit = line ? line + strlen("\nPid:\t") : ""; *digit >= '0' && *digit <= '9'; digit++)
        pid = 10 * pid + (*digit - '0');
    return pid;
}

enum spawn_style { SPAWN_SEARCHES = 1, SPAWN_GIVES_PIDFD = 2 };

static int spawn(__typeof__(next.posix_spawn) real, unsigned style, int *child, const char *program,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const arguments[], char *const environment[])
{
    if (!real)
        return ENOSYS;
    COMPLETE_ENVIRONMENT(environment);
    struct launch launch = new_program_prepare(program, style & SPAWN_SEARCHES, environment);
    if (!child && !(style & SPAWN_GIVES_PIDFD))
        child = &launch.pid;
    const int error = real(child, program, actions, attributes, arguments, environment);
    if (error)
        return error;
    launch.pid = !child ? 0 : style & SPAWN_GIVES_PIDFD ? pid_of_descriptor(*child) : *child;
    /* The reporter reads a spawn record without a pid as a program that ran without the shim, so one is
     * written only if that is known. */
    if (launch.pid || launch.without_shim)
        launch_write(&launch);
    return 0;
}

#define SPAWN(name, style)                                                                            \
    EXPORT int name SPAWN_PARAMETERS;                                                                 \
    int name(int *child, const char *program, const posix_spawn_file_actions_t *actions,              \
             const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) \
    {                                                                                                 \
        startup_prepare();                                                                            \
        return spawn(next.name, style, child, program, actions, attributes, arguments, environment);  \
    }

SPAWN(posix_spawn, 0)
SPAWN(posix_spawnp, SPAWN_SEARCHES)
SPAWN(pidfd_spawn, SPAWN_GIVES_PIDFD)
SPAWN(pidfd_spawnp, SPAWN_GIVES_PIDFD | SPAWN_SEARCHES)

/* libc gives its shells `environ`, so a variable that the program has removed cannot be put back. */
static struct launch prepare_shell(void)
{
    startup_finish();
    struct launch launch = new_program_prepare(_PATH_BSHELL, false, environ);
    launch.without_shim |= !environment_find(environ, "COUNTALLOC_RUN");
    return launch;
}

/* libc keeps the shell's pid to itself, so the reporter finds the shell by its parent and its command. */
static void announce_shell(const char *command)
{
    const struct launch launch = prepare_shell();
    launch_write(launch.without_shim
                     ? &launch
                     : &(struct launch){.kind = LAUNCH_SHELL, .command = command, .windows = launch.windows});
}

EXPORT int system(const char *command)
{
    announce_shell(command);
    return next.system(command);
}

EXPORT int wordexp(const char *words, wordexp_t *result, int flags)
{
    startup_prepare();
    if (!(flags & WRDE_NOCMD) && (strstr(words, "$(") || strchr(words, '`')))
        announce_shell(NULL);
    return next.wordexp(words, result, flags);
}

/* glibc's stream for popen. The shell can outlive its parent's window, so it has to be known by its pid. */
struct popen_stream {
    FILE file; // NOLINT(cert-fio38-c,misc-non-copyable-objects): never copied
    const void *methods;
    pid_t pid;
};

EXPORT FILE *popen(const char *command, const char *mode)
{
    struct launch launch = prepare_shell();
    FILE *stream = next.popen(command, mode);
    if (stream) {
        launch.pid = ((const struct popen_stream *)stream)->pid;
        launch_write(&launch);
    }
    return stream;
}
