/* allocdiff git: builds the merge base and the work tree and compares them, or replays a range of commits. */
#include "base/text.h"
#include "cli/commands/git/bisect.h"
#include "cli/commands/git/build.h"
#include "cli/commands/git/replay.h"
#include "run/git/repository.h"

#include <string.h>

static struct error *judge_branch(struct workspace *workspace, const char *ref, struct report **report)
{
    struct options *options = mem_copy(workspace->options, sizeof *options);
    const char *commits[SIDES];
    TRY(git_commit(workspace->top, "HEAD", &commits[HEAD]));
    TRY(git_merge_base(workspace->top, ref, &commits[BASE]));
    TRY(git_add_accepts(workspace->top, commits[BASE], commits[HEAD], &options->rules));
    struct tree trees[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        TRY(workspace_check_out(workspace, side, commits[side], side == HEAD,
                                workspace_path(workspace, side_name(side)), &trees[side]));
    if (trees_are_equal(&trees[BASE], &trees[HEAD], false) && !options->rules.allow_same_build)
        return error_new(
            "the work tree is the same as its merge base with %s (%.12s), so there is nothing to compare; "
            "name an earlier revision, such as HEAD~1",
            ref, commits[BASE]);
    TRY(build_both(workspace, trees));
    const struct change_request request = {options, .trees = {&trees[BASE], &trees[HEAD]},
                                           .sources = workspace->top};
    TRY(change_judge(workspace, &request, report));
    TRY(tree_pull_request_diff(&trees[HEAD], &(*report)->annotation_hunks));
    return options->bisect && (*report)->verdict->result == RESULT_REGRESSED
               ? bisect(workspace, &request, *report)
               : NULL;
}

struct error *command_git(const struct options *options, struct outcome *outcome)
{
    const char *revision = options->operands.at[0];
    struct workspace workspace;
    struct error *error = workspace_open(&workspace, options);
    if (!error)
        error = strstr(revision, "..") ? replay(&workspace, revision, outcome)
                                       : judge_branch(&workspace, revision, &outcome->report);
    workspace_close(&workspace);
    outcome->stop_signal = subprocess_stop_signal();
    return error;
}
