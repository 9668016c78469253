/* Builds each tree at the run path, one at a time. */
#include "cli/commands/git/build.h"

#include "base/files.h"
#include "base/message.h"
#include "base/text.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Git lists the commands that the build gives it in the file `trace`. */
static void read_trace(struct workspace *workspace, const char *trace)
{
    char *text = NULL;
    size_t length;
    workspace->build_runs_describe |=
        !file_read(trace, SIZE_MAX, &text, &length) && strstr(text, "git describe");
    mem_free(text);
    unlink(trace);
}

/* A shell gives 128 plus the signal for a killed command, and gcc reports one that it started. */
static bool lacked_resources(struct ending ending, const char *output)
{
    static const char *const messages[] = {"No space left", "Disk quota", "Killed signal",
                                           "File size limit exceeded", "File too large"};
    for (size_t i = 0; i < LENGTH(messages); i++)
        if (strstr(output, messages[i]))
            return true;
    return ending.kind == END_SIGNAL || ending_status(ending) == 128 + SIGKILL ||
           ending_status(ending) == 128 + SIGXFSZ;
}

struct error *build_tree(struct workspace *workspace, enum side side, const struct tree *tree)
{
    TRY(subprocess_check_stop());
    if (!workspace->options->build)
        return NULL;
    const char *output = "", *trace = workspace_path(workspace, "trace");
    const struct ab_side ab_side = workspace_side(workspace, tree);
    const char *const arguments[] = {"env", text_format("GIT_TRACE=%s", trace), "/bin/sh",
                                     "-c",  workspace->options->build,          NULL};
    struct ending ending;
    TRY(ab_side_enter(&ab_side, side));
    struct error *error = subprocess_capture((struct command){arguments, .folder = ab_side.request.folder},
                                             &ending, &output, NULL);
    ab_side_leave(&ab_side);
    read_trace(workspace, trace);
    TRY(subprocess_check_stop());
    workspace->build_lacked_resources =
        !error && ending_status(ending) != 0 && lacked_resources(ending, output);
    if (!error && ending_status(ending) != 0) {
        error = error_new("the build of %s (%.12s) %s; fix it, or check --build: ignored files are not "
                          "there, as in a fresh clone",
                          side_name(side), tree->commit, ending_text(ending));
        error->detail = subprocess_last_lines(output);
    }
    return error;
}

struct error *build_fresh(struct workspace *workspace, enum side side, const struct tree *tree)
{
    TRY(workspace_surround(workspace, tree));
    return build_tree(workspace, side, tree);
}

struct error *build_both(struct workspace *workspace, const struct tree trees[SIDES])
{
    for (enum side side = 0; side < SIDES; side++)
        TRY(workspace_surround(workspace, &trees[side]));
    for (enum side side = 0; side < SIDES; side++) {
        if (workspace->options->build && isatty(STDERR_FILENO))
            message_print("building %s", side_name(side));
        TRY(build_tree(workspace, side, &trees[side]));
    }
    return NULL;
}
