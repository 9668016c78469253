/* Compares the trees as `ab` would, and adds what only git knows. */
#include "cli/commands/git/change.h"

#include "base/text.h"
#include "cli/commands/git/same_tests.h"
#include "cli/commands/interleaved.h"
#include "judge/compare/conditions.h"
#include "judge/conclude.h"
#include "run/git/run.h"

/* A script needs no build, so a command may well load nothing from its tree. But a dependency that was built
 * with --repo and --build, and then not loaded, was not measured. */
static struct error *check_trees_ran(const struct options *options, struct report *report)
{
    const struct verdict *verdict = report->verdict;
    const struct run *base = verdict->runs[BASE].at[0], *head = verdict->runs[HEAD].at[0];
    if (options->rules.allow_same_build || verdict->result == RESULT_REGRESSED || run_uses_tree(head) ||
        !conditions_same_build(base, head))
        return NULL;
    if (options->repository && options->build)
        return error_new(
            "both sides ran the same installed program, and nothing that was built for them; give the "
            "command and its libraries paths inside the temporary tree, such as ./bench, or pass "
            "--allow-same-build");
    PUSH(report->notes, "neither side loaded a program or a library from its tree");
    return NULL;
}

/* A version string that grows from "v1.2" to "v1.2-1-g3f2a9c1" costs bytes that no edit explains. */
static void note_version(const struct change_request *request, struct report *report)
{
    const struct causes *causes = report->explanation.causes;
    bool is_explained = causes && causes->list.count > 0;
    if (causes)
        EACH(cause, causes->list)
            is_explained &= cause->origin->mark != MARK_NONE || cause->origin->declaration;
    const char *versions[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        const struct tree *tree = request->trees[side];
        if (is_explained || git(tree->path, &versions[side], "describe", "--tags", "--always", NULL))
            return;
        versions[side] = text_format("%s%s", versions[side], tree_is_dirty(tree) ? "-dirty" : "");
    }
    PUSH(report->notes,
         text_format(
             "the build runs `git describe`, which gives %s in base and %s in head; if the program "
             "embeds that, its length may be the cause, so give both sides one fixed version in --build",
             versions[BASE], versions[HEAD]));
}

static struct error *compare_whole(struct workspace *workspace, const struct change_request *request,
                                   const struct ab_session *session, struct report **report)
{
    struct hunks *hunks = NEW(struct hunks, .root = workspace->run_path.tree, .work_tree = request->sources);
    TRY(trees_diff(request->trees[BASE], request->trees[HEAD], hunks));
    TRY(interleaved_compare(request->options, &workspace->recorder, session, hunks, report));
    (*report)->trees = hunks;
    return NULL;
}

/* A glob that accepts every window lets the comparison do without some. The gate must not go by it. */
static void accept_only(const struct rules *rules, struct report *report)
{
    struct verdict *verdict = verdict_copy(report->verdict);
    verdict->rules = rules;
    EACH(row, verdict->rows)
        (*row)->accepted = false;
    verdict_conclude_again(verdict);
    report->verdict = verdict;
}

struct error *change_judge(struct workspace *workspace, const struct change_request *request,
                           struct report **result)
{
    const struct tree *base = request->trees[BASE], *head = request->trees[HEAD];
    struct options *options = mem_copy(request->options, sizeof *options);
    /* A change to a tracked file may well build the same program. With only untracked ones, that is more
     * likely a mistake. */
    options->rules.allow_same_build |= !trees_are_equal(base, head, true);
    if (request->may_lack_windows)
        options->rules.accepts = text_split("*", " ");
    struct ab_session session;
    TRY(interleaved_plan(options, &workspace->recorder, &session));
    for (enum side side = 0; side < SIDES; side++)
        session.sides[side] = workspace_side(workspace, request->trees[side]);
    session.only = request->only;
    struct change_request revised = *request;
    revised.options = options;
    TRY((options->settings.tests ? same_tests_compare : compare_whole)(workspace, &revised, &session,
                                                                       result));

    struct report *report = *result;
    report->commits[BASE] = base->commit;
    report->commits[HEAD] = text_format("%s%s", head->commit, tree_is_dirty(head) ? "-dirty" : "");
    if (request->may_lack_windows)
        accept_only(&request->options->rules, report);
    TRY(stage_gate(report));
    if (workspace->build_runs_describe && report->verdict->result == RESULT_REGRESSED)
        note_version(request, report);
    return check_trees_ran(request->options, report);
}
