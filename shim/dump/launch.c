/* Writes the exec, spawn, fork, shell and reaped records. */
#include "dump/launch.h"

#include "dump/image.h"
#include "dump/json.h"
#include "runtime/config.h"
#include "runtime/lock.h"
#include "windows/all_threads.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void find_open_windows(void *result)
{
    *(const uint32_t **)result = all_threads_open_ids();
}

const uint32_t *launch_open_windows(void)
{
    const uint32_t *windows;
    lock_run(find_open_windows, &windows);
    return windows;
}

/* Builds the absolute path of `name` in the folder that is the first `length` bytes of `folder`. */
static void build_path(char path[static PATH_MAX], const char *folder, size_t length, const char *name)
{
    path[0] = '\0';
    if ((length > 0 ? folder : name)[0] != '/' && SYS(getcwd, path, PATH_MAX) > 0)
        text_append(path, PATH_MAX, "/");
    if (length > 0 && strlen(path) + length + 1 < PATH_MAX)
        text_append(strncat(path, folder, length), PATH_MAX, "/");
    text_append(path, PATH_MAX, name);
}

/* Finds the file that libc runs, so that the reporter can say why the shim did not start in it. */
static bool locate_program(const struct launch *launch, char path[static PATH_MAX])
{
    if (!launch->searches || strchr(launch->program, '/')) {
        build_path(path, "", 0, launch->program);
        return true;
    }
    const char *folders = environment_find(environ, "PATH");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        const size_t length = strcspn(folders, ":");
        build_path(path, folders, length, launch->program);
        if (SYS(faccessat, AT_FDCWD, path, X_OK) == 0)
            return true;
        folders += length;
        if (!*folders)
            return false;
    }
}

static void write_program(const struct launch *launch)
{
    char path[PATH_MAX];
    json_text("target", base_name(launch->program));
    if (launch->failed)
        json_bool("failed", true);
    else if (launch->without_shim)
        json_bool("withoutShim", true);
    else if (locate_program(launch, path))
        json_text("path", path);
}

static void write_launch(void *arg)
{
    static const char *const types[] = {
        [LAUNCH_EXEC] = "exec", [LAUNCH_SPAWN] = "spawn", [LAUNCH_FORK] = "fork", [LAUNCH_SHELL] = "shell"};
    const struct launch *launch = arg;
    json_begin(types[launch->kind]);
    if (launch->kind == LAUNCH_SPAWN)
        json_number("pid", (uint64_t)launch->pid);
    if (launch->program)
        write_program(launch);
    if (launch->command)
        image_write_shell_command(launch->command);
    image_write_window_ids(launch->windows);
    json_end();
    /* An exec record stays in the buffer, to be written together with the checkpoint that follows it. */
    if (launch->kind != LAUNCH_EXEC)
        json_flush();
}

void launch_write(const struct launch *launch)
{
    lock_run(write_launch, (void *)launch);
}

struct reaped {
    pid_t pid;
    int status;
};

static void write_reaped(void *arg)
{
    const struct reaped *child = arg;
    json_begin("reaped");
    json_number("pid", (uint64_t)child->pid);
    if (WIFEXITED(child->status))
        json_number("exit", (uint64_t)WEXITSTATUS(child->status));
    else
        json_number("signal", (uint64_t)WTERMSIG(child->status));
    json_end();
    json_flush();
}

void launch_write_reaped(pid_t pid, int status)
{
    if (WIFEXITED(status) || WIFSIGNALED(status))
        lock_run(write_reaped, &(struct reaped){pid, status});
}
