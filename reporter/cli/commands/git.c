/* allocdiff git: builds the merge base and the work tree, and compares them. */
#include "base/files.h"
#include "base/text.h"
#include "cli/commands/bisect.h"
#include "judge/compare/conditions.h"
#include "run/git/repository.h"
#include "run/git/worktrees.h"

#include <stdlib.h>
#include <unistd.h>

struct job {
    struct options *options; /* with what the repository adds */
    struct recorder recorder;
    struct trees trees;
    struct ab_session session;
    struct build_origin origin;
    struct hunks hunks;
    const char *top, *commits[SIDES];
    bool same_build_asked_for;
};

static struct error *prepare_trees(struct job *job)
{
    struct options *options = job->options;
    const char *start = options->repository ? options->repository : ".", *ref = options->operands.at[0],
               *prefix;
    TRY(git_top(start, &job->top));
    const char *top = job->top;
    TRY(git(start, &prefix, "rev-parse", "--show-prefix", NULL));
    TRY(git_commit(top, "HEAD", &job->commits[HEAD]));
    TRY(git_merge_base(top, ref, &job->commits[BASE]));
    TRY(git_add_accepts(top, job->commits[BASE], &options->rules));

    job->hunks.work_tree = top;
    TRY(trees_reserve_run_path(&job->trees, job->recorder.scratch, &job->hunks.root));
    job->origin =
        (struct build_origin){job->hunks.root, .users_tree = job->same_build_asked_for ? NULL : top};
    for (enum side side = 0; side < SIDES; side++) {
        struct ab_side *ab_side = &job->session.sides[side];
        *ab_side =
            (struct ab_side){{options->command.at, .folder = text_format("%s/%s", job->hunks.root, prefix)},
                             .idle_path = text_format("%s/%s", job->recorder.scratch, side_name(side)),
                             .run_path = job->hunks.root,
                             .origin = &job->origin};
        TRY(trees_add(&job->trees, side, top, job->commits[side], ab_side->idle_path));
        if (access(text_format("%s/%s", ab_side->idle_path, prefix), F_OK) != 0)
            return error_new(
                "%s: this folder is not in %s (%.12s); run allocdiff in one that both sides have", prefix,
                side_name(side), job->commits[side]);
    }
    if (trees_are_equal(&job->trees, false) && !options->rules.allow_same_build)
        return error_new(
            "the work tree is the same as its merge base with %s (%.12s), so there is nothing to compare; "
            "name an earlier revision, such as HEAD~1",
            ref, job->commits[BASE]);
    /* Untracked files alone are no reason to expect that the program has changed. */
    options->rules.allow_same_build |= !trees_are_equal(&job->trees, true);
    return trees_diff(&job->trees, &job->hunks);
}

static struct error *build(const struct options *options, const struct ab_side *ab_side, enum side side,
                           const char *commit)
{
    const char *script = options->build, *output = "";
    struct ending ending;
    TRY(subprocess_check_stop());
    if (isatty(STDERR_FILENO))
        message_print("building %s", side_name(side));
    TRY(ab_side_enter(ab_side, side));
    struct error *error = subprocess_capture(
        (struct command){(const char *[]){"/bin/sh", "-c", script, NULL}, .folder = ab_side->request.folder},
        &ending, &output, NULL);
    ab_side_leave(ab_side);
    TRY(subprocess_check_stop());
    if (!error && ending_status(ending) != 0) {
        error = error_new("the build of %s (%.12s) %s; fix it, or check --build: ignored files are not "
                          "there, as in a fresh clone",
                          side_name(side), commit, ending_text(ending));
        error->detail = subprocess_last_lines(output);
    }
    return error;
}

/* A script needs no build, so a command may well load nothing from its tree. But a dependency that was built
 * with --repo and --build, and then not loaded, was not measured. */
static struct error *check_trees_ran(const struct job *job, struct report *report)
{
    const struct verdict *verdict = report->verdict;
    const struct run *base = verdict->runs[BASE].at[0], *head = verdict->runs[HEAD].at[0];
    if (job->same_build_asked_for || verdict->result == RESULT_REGRESSED || run_uses_tree(head) ||
        !conditions_same_build(base, head))
        return NULL;
    if (job->options->repository && job->options->build)
        return error_new(
            "both sides ran the same installed program, and nothing that was built for them; give the "
            "command and its libraries paths inside the temporary tree, such as ./bench, or pass "
            "--allow-same-build");
    PUSH(report->notes, "neither side loaded a program or a library from its tree");
    return NULL;
}

static struct error *run_job(struct job *job, struct outcome *outcome)
{
    const struct options *options = job->options;
    TRY(stage_open_recorder(options, &job->recorder));
    TRY(interleaved_plan(options, &job->recorder, &job->session));
    TRY(prepare_trees(job));
    setenv("ALLOCDIFF_TREE", job->hunks.root, true);
    setenv("ALLOCDIFF_ORIGIN", path_resolve(NULL, path_absolute("./")), true);
    PUSH(job->recorder.settings.variables, "ALLOCDIFF_TREE");
    PUSH(job->recorder.settings.variables, "ALLOCDIFF_ORIGIN");
    for (enum side side = 0; side < SIDES && options->build; side++)
        TRY(build(options, &job->session.sides[side], side, job->commits[side]));
    TRY(interleaved_compare(options, &job->recorder, &job->session, &job->hunks, &outcome->report));

    struct report *report = outcome->report;
    TRY(stage_gate(report));
    TRY(check_trees_ran(job, report));
    bool dirty = false;
    EACH(checkout, job->trees.sides[HEAD])
        dirty |= checkout->is_dirty;
    report->trees = &job->hunks;
    report->commits[BASE] = job->commits[BASE];
    report->commits[HEAD] = text_format("%s%s", job->commits[HEAD], dirty ? "-dirty" : "");
    TRY(trees_pull_request_diff(&job->trees, &report->annotation_hunks));
    if (!options->bisect || report->verdict->result != RESULT_REGRESSED)
        return NULL;
    return bisect(&(struct bisection){options,
                                      &job->recorder,
                                      &job->session,
                                      job->top,
                                      {job->commits[BASE], job->commits[HEAD]},
                                      dirty,
                                      build},
                  report);
}

struct error *command_git(const struct options *options, struct outcome *outcome)
{
    struct job *job = NEW(struct job, .options = mem_copy(options, sizeof *options),
                          .same_build_asked_for = options->rules.allow_same_build);
    struct error *error = run_job(job, outcome);
    trees_remove(&job->trees);
    recorder_close(&job->recorder);
    outcome->stop_signal = subprocess_stop_signal();
    return error;
}
