/* allocdiff run */
#include "base/files.h"
#include "base/text.h"
#include "commands/stages.h"
#include "compare/compare.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* x.dump gives x.1.dump, and the folder x/ gives x.1/. */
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

static struct error *record_once(const struct options *options, const struct studio *studio, const char *path,
                                 runs *made, int *status)
{
    if (text_ends(path, "/"))
        TRY(new_shard(path, &path));
    struct recording recording;
    TRY(record(studio, &(struct take){.arguments = options->command.at, .dump = path}, &recording));
    const char *const doubts[] = {recording.run->unfinished, recording.run->signal_taken};
    for (size_t i = 0; i < LENGTH(doubts) && made->count == 0; i++)
        if (doubts[i])
            tell("%s: %s", path, doubts[i]);
    PUSH(*made, recording.run);
    *status = ending_status(recording.ending);
    return NULL;
}

static void report_stability(const struct options *options, runs repeats)
{
    struct verdict *verdict;
    const struct error *error = compare_repeats(repeats, &verdict);
    if (error) {
        tell("%s", error->message);
        return;
    }
    if (verdict->counts.unstable > 0)
        blame_verdict(verdict, verdict->runs,
                      &(struct inquiry){.naming = naming_new(verdict->runs, &options->skips)});
    text_stability(&(struct canvas){stderr, .top = (size_t)options->top}, verdict);
}

static struct error *record_repeats(const struct options *options, const struct studio *studio,
                                    const char *path, int *status)
{
    /* A glob over the repeats would pick up those of an earlier, longer series. */
    for (int64_t old = 1; !text_ends(path, "/") && unlink(repeat_path(path, old)) == 0;)
        old++;
    const off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);
    runs made = {0};
    time_t second = 0;
    for (int64_t number = 1; number <= options->repeat; number++) {
        if (number > 1 && number == options->repeat)
            record_pass_second(second);
        lseek(STDIN_FILENO, input, SEEK_SET);
        int own_status;
        TRY(record_once(options, studio, repeat_path(path, number), &made, &own_status));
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
    struct studio studio;
    struct error *error = stage_open_studio(options, &studio);
    if (!error)
        error = options->repeat ? record_repeats(options, &studio, path, &outcome->status)
                                : record_once(options, &studio, path, &(runs){0}, &outcome->status);
    studio_close(&studio);
    if (!error && !options->dump)
        tell("wrote %s", options->repeat ? "countalloc.N.dump" : path);
    if (error || outcome->status == 128 + process_stop_signal())
        outcome->stop_signal = process_stop_signal();
    return error;
}
