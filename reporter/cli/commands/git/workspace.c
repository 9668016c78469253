/* Finds the repository, reserves the run path, and builds trees there. */
#include "cli/commands/git/workspace.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/commands/stages.h"
#include "load/functions/rustc_merging.h"
#include "run/git/repository.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct error *workspace_open(struct workspace *workspace, const struct options *options)
{
    *workspace = (struct workspace){.options = options};
    const char *start = options->repository ? options->repository : ".";
    TRY(stage_open_recorder(options, &workspace->recorder));
    TRY(git_top(start, &workspace->top));
    TRY(git(start, &workspace->prefix, "rev-parse", "--show-prefix", NULL));
    TRY(run_path_reserve(workspace->recorder.scratch, workspace->top,
                         text_format("%s/%s", workspace->top, workspace->prefix),
                         text_join(&options->line, " "), &workspace->run_path));
    workspace->origin = (struct build_origin){
        workspace->run_path.tree, .users_tree = options->rules.allow_same_build ? NULL : workspace->top};
    build_origin_begin_turn(&workspace->origin, BASE);
    setenv("ALLOCDIFF_TREE", workspace->run_path.tree, true);
    setenv("ALLOCDIFF_ORIGIN", path_resolve(NULL, path_absolute("./")), true);
    PUSH(workspace->recorder.settings.variables, "ALLOCDIFF_TREE");
    PUSH(workspace->recorder.settings.variables, "ALLOCDIFF_ORIGIN");
    if (options->settings.functions.count + options->settings.pools.count == 0)
        return NULL;
    PUSH(workspace->recorder.settings.variables, "RUSTC_WORKSPACE_WRAPPER");
    return rustc_merging_turn_off(workspace->recorder.scratch);
}

void workspace_close(const struct workspace *workspace)
{
    if (workspace->run_path.folder)
        folder_remove(workspace->run_path.folder);
    recorder_close(&workspace->recorder);
}

const char *workspace_path(const struct workspace *workspace, const char *name)
{
    return text_format("%s/%s", workspace->recorder.scratch, name);
}

struct error *workspace_check_out(const struct workspace *workspace, enum side side, const char *commit,
                                  bool with_changes, const char *path, struct tree *tree)
{
    folder_remove(path);
    TRY(tree_check_out(workspace->top, commit, with_changes, path, tree));
    if (access(text_format("%s/%s", path, workspace->prefix), F_OK) != 0)
        return error_new("%s: this folder is not in %s (%.12s); run allocdiff in one that both sides have",
                         workspace->prefix, side_name(side), commit);
    return NULL;
}

struct ab_side workspace_side(struct workspace *workspace, const struct tree *tree)
{
    const char *run_path = workspace->run_path.tree;
    return (struct ab_side){
        {workspace->options->command.at, .folder = text_format("%s/%s", run_path, workspace->prefix)},
        .idle_path = tree->path,
        .run_path = run_path,
        .origin = &workspace->origin};
}

/* Reads and removes the file in which git listed the commands that a build gave it. */
static bool traces_describe(const char *trace)
{
    char *text = NULL;
    size_t length;
    const bool found = !file_read(trace, SIZE_MAX, &text, &length) && strstr(text, "git describe");
    mem_free(text);
    unlink(trace);
    return found;
}

/* A shell gives 128 plus the signal for a killed command, and gcc reports one that it started. */
static bool lacked_resources(struct ending ending, const char *output)
{
    return ending.kind == END_SIGNAL || ending_status(ending) == 128 + SIGKILL ||
           strstr(output, "No space left") || strstr(output, "Disk quota") || strstr(output, "Killed signal");
}

struct error *workspace_build(struct workspace *workspace, enum side side, const struct tree *tree)
{
    const char *script = workspace->options->build, *output = "", *trace = workspace_path(workspace, "trace");
    TRY(subprocess_check_stop());
    if (!script)
        return NULL;
    const struct ab_side ab_side = workspace_side(workspace, tree);
    const char *const arguments[] = {"env", text_format("GIT_TRACE=%s", trace), "/bin/sh", "-c", script,
                                     NULL};
    struct ending ending;
    TRY(ab_side_enter(&ab_side, side));
    struct error *error = subprocess_capture((struct command){arguments, .folder = ab_side.request.folder},
                                             &ending, &output, NULL);
    ab_side_leave(&ab_side);
    workspace->build_runs_describe |= traces_describe(trace);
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
