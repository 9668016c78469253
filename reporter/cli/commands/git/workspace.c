/* Finds the repository and its neighbours, and prepares trees to be moved to the run path. */
#include "cli/commands/git/workspace.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/commands/stages.h"
#include "load/functions/rustc_merging.h"
#include "run/git/copy.h"
#include "run/git/repository.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void find_neighbours_in_commands(struct workspace *workspace)
{
    const struct options *options = workspace->options;
    strings texts = {0};
    PUSH(texts, options->build ? options->build : "");
    EACH(word, options->command)
        PUSH(texts, text_format("'%s'", *word));
    EACH(variable, options->settings.variables)
        PUSH(texts, *variable);
    for (char **variable = environ; *variable; variable++)
        if (strstr(*variable, "../") && !strstr(*variable, "=/"))
            PUSH(texts, *variable);
    workspace->neighbours = (struct neighbours){workspace->top, .scratch = workspace->recorder.scratch};
    neighbours_find_in_text(&workspace->neighbours, text_join(&texts, "\n"),
                            path_resolve(workspace->top, workspace->prefix));
}

struct error *workspace_open(struct workspace *workspace, const struct options *options)
{
    *workspace = (struct workspace){.options = options};
    const char *start = options->repository ? options->repository : ".";
    TRY(stage_open_recorder(options, &workspace->recorder));
    TRY(git_top(start, &workspace->top));
    TRY(git(start, &workspace->prefix, "rev-parse", "--show-prefix", NULL));
    find_neighbours_in_commands(workspace);
    workspace->origin.users_tree = options->rules.allow_same_build ? NULL : workspace->top;
    build_origin_begin_turn(&workspace->origin, BASE);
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

struct error *workspace_check_out(struct workspace *workspace, enum side side, const char *commit,
                                  bool with_changes, const char *path, struct tree *tree)
{
    folder_remove(path);
    TRY(tree_check_out(workspace->top, commit, with_changes, path, tree));
    if (access(text_format("%s/%s", path, workspace->prefix), F_OK) != 0)
        return error_new("%s: this folder is not in %s (%.12s); run allocdiff in one that both sides have",
                         workspace->prefix, side_name(side), commit);
    neighbours_find_in_tree(&workspace->neighbours, path);
    return NULL;
}

static const char *surroundings_of(const struct tree *tree)
{
    return text_format("%s.surroundings", tree->path);
}

struct error *workspace_surround(struct workspace *workspace, const struct tree *tree)
{
    if (!workspace->run_path.folder) {
        USE_ARENA(NULL);
        TRY(run_path_reserve(&workspace->neighbours, &workspace->run_path));
        workspace->origin.tree = workspace->run_path.tree;
        workspace->origin.surroundings = workspace->run_path.folder;
        setenv("ALLOCDIFF_TREE", workspace->run_path.tree, true);
    }
    return run_path_make_surroundings(&workspace->run_path, &workspace->neighbours, surroundings_of(tree));
}

struct error *workspace_write_from(const struct tree *tree, const struct tree *original)
{
    TRY(tree_write_from(tree, original));
    folder_remove(surroundings_of(tree));
    return copy_path(surroundings_of(original), surroundings_of(tree));
}

struct ab_side workspace_side(struct workspace *workspace, const struct tree *tree)
{
    const char *run_path = workspace->run_path.tree;
    return (struct ab_side){
        {workspace->options->command.at, .folder = text_format("%s/%s", run_path, workspace->prefix)},
        .idle_path = tree->path,
        .run_path = run_path,
        .idle_surroundings = surroundings_of(tree),
        .run_surroundings = workspace->run_path.folder,
        .origin = &workspace->origin};
}
