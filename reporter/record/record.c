#include "record/record.h"

#include "base/files.h"
#include "base/text.h"
#include "merge/processes.h"
#include "record/append.h"
#include "symbols/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *studio_open(struct studio *studio, const struct settings *settings)
{
    *studio = (struct studio){.settings = *settings, .steady = process_can_be_steady()};
    process_catch_stops();
    TRY(folder_make_temporary(&studio->scratch));
    return steady_find_library(studio->scratch, &studio->library);
}

void studio_close(const struct studio *studio)
{
    if (studio->scratch)
        folder_remove(studio->scratch);
}

/* Also finds out now, and not after a long run, whether the dump can be written. */
static struct error *clear_dump(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_new("%s: not a plain file; name one, or end a folder's path with /", path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool in_use = fd >= 0 && dump_is_in_use(fd);
    if (fd >= 0)
        close(fd);
    if (in_use)
        return error_new("%s: another run is still writing it; stop that one, or choose another path", path);
    if ((unlink(path) != 0 && errno != ENOENT) ||
        (fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0)
        return error_new("%s: cannot be written: %s; choose another path", path, strerror(errno));
    close(fd);
    unlink(path);
    return NULL;
}

static struct error *complete(const struct studio *studio, const struct take *take, pid_t pid,
                              struct recording *recording)
{
    const struct ending ending = recording->ending;
    if (access(take->dump, F_OK) != 0)
        return error_new(
            "%s wrote no dump, so nothing was measured: %s", take->arguments[0],
            ending_status(ending) == 127 || ending.kind == END_SIGNAL
                ? text_format("it %s before the shim could start, or is static; see that it runs on its own",
                              ending_text(ending))
                : "it is static, setuid or for another architecture, and ignores LD_PRELOAD; link it "
                  "dynamically");
    TRY(append_status(take->dump, ending, take->under_shell, studio->sitting));
    TRY(run_load(take->dump, &recording->run));
    if (recording->run->dumps.at[0]->images.at[0]->pid != pid) {
        unlink(take->dump);
        return error_new("%s is static or setuid, so each program that it starts is a run of its own and "
                         "replaces the last; "
                         "run those directly, or start them from a shell",
                         take->arguments[0]);
    }
    TRY(run_check_measured(recording->run));
    sources_find(&recording->run->code, true);
    return append_sources(take->dump, &recording->run->code);
}

struct error *record(const struct studio *studio, const struct take *take, struct recording *recording)
{
    *recording = (struct recording){0};
    TRY(process_check_stop());
    TRY(clear_dump(take->dump));
    pid_t pid = 0;
    const struct command command = {take->arguments,
                                    steady_environment(&studio->settings, studio->library, take->dump),
                                    take->folder, .pid = &pid, .steady = studio->steady};
    if (take->quiet) {
        const char *output;
        TRY(process_capture(command, &recording->ending, &output, NULL));
        recording->last_output = process_last_lines(output);
        mem_free((char *)output);
        TRY(process_check_stop());
    } else {
        TRY(process_run(&command, &recording->ending));
    }
    struct error *error = complete(studio, take, pid, recording);
    if (error)
        error->detail = recording->last_output;
    return error;
}

void record_pass_second(time_t second)
{
    while (time(NULL) == second && !process_stop_signal())
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}
