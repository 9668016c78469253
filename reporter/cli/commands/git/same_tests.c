/* Builds the third tree, runs the comparison, and applies the rules for the tests that could not be held. */
#include "cli/commands/git/same_tests.h"

#include "base/message.h"
#include "base/text.h"
#include "cli/commands/git/build.h"
#include "cli/commands/interleaved.h"
#include "explain/blame/causes.h"
#include "explain/source/outline.h"
#include "run/git/run.h"
#include "run/same_tests/held_report.h"

#include <string.h>
#include <unistd.h>

struct job {
    struct workspace *workspace;
    const struct change_request *request;
    struct test_changes changes;
    struct hunks *code_hunks; /* from base to head, without the tests */
    struct hunks *test_hunks; /* the rest of the way to head */
    const char *build_output; /* the last lines of the first third tree that did not build, or NULL */
};

static bool is_compiled_alone(const char *path)
{
    static const char *const suffixes[] = {".c", ".cc", ".cpp", ".cxx", ".rs"};
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        if (text_ends(path, suffixes[i]))
            return true;
    return false;
}

/* Many makefiles do not list the files that a test includes, and would keep an object that has head's. */
static bool can_build_on_head(const struct job *job)
{
    const char *included = NULL;
    EACH(path, job->changes.edited) {
        /* It fails if nothing matches. */
        if (is_compiled_alone(*path) && !included &&
            git(job->request->trees[HEAD]->path, &included, "grep", "-hIE",
                "# *include.*\\.(c|cc|cpp|cxx)[\">]", NULL))
            included = "";
        if (is_compiled_alone(*path) ? strstr(included, basename(*path)) != NULL
                                     : outline_read(*path, "") || text_ends(*path, ".def"))
            return false;
    }
    return true;
}

/* The first try builds on a copy of head, which compiles only the swapped files. A build that cannot run
 * twice in one folder, as with `mkdir build`, gets a fresh checkout. */
static struct error *build_third(struct job *job, const struct tree *third, bool *is_built)
{
    if (job->request->options->build && isatty(STDERR_FILENO))
        message_print("building head with base's tests");
    *is_built = third == &job->changes.held && can_build_on_head(job) &&
                !workspace_write_from(third, job->request->trees[HEAD]) &&
                !build_tree(job->workspace, HEAD, third);
    if (*is_built)
        return NULL;
    TRY(tree_write(third));
    TRY(workspace_surround(job->workspace, third));
    struct error *error = build_tree(job->workspace, HEAD, third);
    *is_built = !error;
    if (!error || subprocess_stop_signal())
        return error;
    /* Only a failure that the code may have caused leads to the rules for tests that cannot be held. */
    if (job->workspace->build_lacked_resources) {
        error->message =
            "the build of head with base's test files was killed, or ran out of disk space; give it "
            "more memory, or set TMPDIR to a larger disk";
        return error;
    }
    job->build_output = job->build_output ? job->build_output : error->detail;
    return NULL;
}

static void add_file(struct hunks *hunks, struct changed_file *file)
{
    PUSH(hunks->paths[file->side], file->path);
    *map_slot(&hunks->files[file->side], file->path) = file;
}

/* The third tree ran base's text of the held files, so that is what reports must quote. */
static struct hunks *hunks_for(const struct job *job, bool has_third)
{
    struct hunks *hunks = NEW(struct hunks, job->code_hunks->root, .work_tree = job->code_hunks->work_tree);
    for (enum side side = 0; side < SIDES; side++)
        EACH(path, job->code_hunks->paths[side])
            add_file(hunks, map_get(&job->code_hunks->files[side], *path));
    EACH(path, job->changes.edited) {
        const struct changed_file *old = map_get(&job->test_hunks->files[BASE], *path);
        if (!has_third || !old || map_get(&hunks->files[HEAD], *path) || map_get(&hunks->files[BASE], *path))
            continue;
        struct changed_file *both = mem_alloc(SIDES, sizeof *both);
        for (enum side side = 0; side < SIDES; side++) {
            both[side] = (struct changed_file){*path, side, &both[!side], .text = old->text};
            add_file(hunks, &both[side]);
        }
    }
    return hunks;
}

/* What a test's own new lines ask for is not the project's waste. A leak stays, since its real cause may be a
 * function that is in no stack. */
static void drop_waste_of_tests(const struct blame *blame, const struct hunks *code_hunks)
{
    EACH(each, blame->origins) {
        struct origin *origin = *each;
        const struct edit *edit = origin_changed_line(origin);
        if (edit && origin->waste && !origin->waste[WASTE_LEAK].example &&
            !hunks_find(code_hunks, edit->side, edit->path, edit->line))
            origin->waste = NULL;
    }
}

/* These rows ran other test code than base did, so only the whole diff can tell what made them rise. Both
 * explanations are made here, since they must share one table of functions. */
static struct error *explain_with_test_edits(const struct job *job, const rows *edited, struct report *report)
{
    const struct blame *known = report_blame(report, edited->at[0]);
    runs sides[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++)
        PUSH(sides[side], (struct run *)known->runs[side]);
    struct hunks *whole = NEW(struct hunks, job->code_hunks->root, .work_tree = job->code_hunks->work_tree);
    TRY(trees_diff(job->request->trees[BASE], job->request->trees[HEAD], whole));
    struct blame_options options = {stage_name_frames(job->request->options, sides), .hunks = report->trees};
    struct explanation explanation = blame_verdict(report->verdict, sides, &options);
    options.hunks = whole;
    const struct explanation with_tests = blame_verdict(report->verdict, sides, &options);
    EACH(row, *edited) {
        explanation.blames[(*row)->index] = explanation_blame(&with_tests, *row);
        drop_waste_of_tests(explanation.blames[(*row)->index], job->code_hunks);
    }
    explanation.causes = causes_find(report->verdict, explanation.blames);
    report->explanation = explanation;
    return NULL;
}

static bool holds_every_regression(const struct held_runs *plan, const struct verdict *verdict)
{
    EACH(row, verdict->rows)
        if ((*row)->regressed && !map_get(&plan->held, (*row)->key))
            return false;
    return true;
}

/* `third` is built, or else NULL. If `*result` has the report of an earlier try, it is replaced only if all
 * the tests that regressed in it ran in this third tree. */
static struct error *compare_with(const struct job *job, struct ab_session session, const struct tree *third,
                                  struct report **result)
{
    const struct test_changes *changes = &job->changes;
    struct held_runs plan = {.reused_dump = job->request->reused_dump,
                             .test_hunks = job->test_hunks,
                             .repeats_extended = job->request->options->rules.gates_waste};
    if (third)
        plan.third = workspace_side(job->workspace, third);
    if (third || job->changes.edited.count > 0)
        plan.third.name = "held";
    session.record_side = held_runs_record;
    session.record_context = &plan;
    const struct hunks *hunks = hunks_for(job, third != NULL);
    struct report *report;
    TRY(interleaved_compare(job->request->options, &job->workspace->recorder, &session, hunks, &report));
    if (*result && !holds_every_regression(&plan, (*result)->verdict))
        return NULL;
    *result = report;
    report->trees = hunks;
    if (job->changes.edited.count + job->changes.added.count == 0)
        return NULL;
    const rows edited = held_report_edited_rises(report, &plan, &job->changes);
    if (edited.count > 0)
        TRY(explain_with_test_edits(job, &edited, report));
    const strings *left_out = third == &changes->without_data    ? &changes->added_data
                              : third && third != &changes->held ? &changes->added
                                                                 : &(strings){0};
    held_report_revise(report, &plan, changes, &edited, job->code_hunks, left_out);
    return NULL;
}

static struct error *find_changes(struct job *job)
{
    const struct workspace *workspace = job->workspace;
    const struct tree *base = job->request->trees[BASE], *head = job->request->trees[HEAD];
    TRY(test_changes_find(base, head, &workspace->options->test_files, workspace->prefix,
                          workspace_path(workspace, "held"), &job->changes));
    job->code_hunks = NEW(struct hunks, .root = workspace->run_path.tree, .work_tree = job->request->sources);
    job->test_hunks = mem_copy(job->code_hunks, sizeof *job->code_hunks);
    TRY(trees_diff(base, &job->changes.without_tests, job->code_hunks));
    return trees_diff(&job->changes.without_tests, head, job->test_hunks);
}

struct error *same_tests_compare(struct workspace *workspace, const struct change_request *request,
                                 const struct ab_session *session, struct report **report)
{
    struct job job = {workspace, .request = request};
    *report = NULL;
    TRY(find_changes(&job));
    const struct test_changes *changes = &job.changes;
    if (changes->edited.count + changes->added.count == 0)
        return compare_with(&job, *session, NULL, report);
    /* If only the tests have changed, base is the third tree. */
    if (trees_are_equal(request->trees[BASE], &changes->without_tests, false))
        return compare_with(&job, *session, request->trees[BASE], report);

    bool is_built = false;
    if (changes->edited.count > 0)
        TRY(build_third(&job, &changes->held, &is_built));
    if (is_built || changes->edited.count == 0)
        TRY(compare_with(&job, *session, is_built ? &changes->held : NULL, report));
    /* A new data file may give an old test more to do, and a new source file may clash with a held one. */
    if (changes->added.count > 0 && (!*report || (*report)->verdict->result == RESULT_REGRESSED)) {
        const struct tree *third = &changes->without_tests;
        TRY(build_third(&job, third, &is_built));
        /* The build may name the new source files. */
        if (!is_built && *report && changes->added_data.count > 0)
            TRY(build_third(&job, third = &changes->without_data, &is_built));
        if (is_built)
            return compare_with(&job, *session, third, report);
    }
    if (*report)
        return NULL;
    TRY(compare_with(&job, *session, NULL, report));
    const strings lines = text_split(job.build_output ? job.build_output : "", "\n");
    const char *last = lines.count > 0 ? lines.at[lines.count - 1] : NULL;
    if (last)
        PUSH((*report)->notes,
             text_format("the build with base's test files ended with: %s", last + strspn(last, "| ")));
    return NULL;
}
