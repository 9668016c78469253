/* Lets git choose the commit that best halves what is left, and compares that commit with base. */
#include "cli/commands/git/bisect.h"

#include "base/message.h"
#include "base/text.h"
#include "cli/commands/git/build.h"
#include "cli/commands/suite.h"
#include "run/git/repository.h"

#include <string.h>

struct search {
    struct workspace *workspace;
    const struct change_request *request; /* that gave the verdict */
    struct options options;
    struct map regressed; /* the keys of the windows that regressed, on either side */
    strings tests;        /* those windows, if all are tests; only they are run */
    const char *bad;      /* the earliest commit known to have the regression, or NULL for the work tree */
    strings good;
    struct map skipped; /* for each commit, why */
};

static bool is_same_regression(const struct search *search, const struct verdict *verdict)
{
    EACH(row, verdict->rows) {
        const struct window *base = (*row)->repeats[BASE] ? (*row)->repeats[BASE][0] : NULL;
        if ((*row)->regressed && map_get(&search->regressed, base ? base->name.key : (*row)->key))
            return true;
    }
    return false;
}

static struct error *judge_commit(struct search *search, const char *commit, bool *has_rise)
{
    struct workspace *workspace = search->workspace;
    struct tree tree;
    TRY(workspace_check_out(workspace, HEAD, commit, false, workspace_path(workspace, "candidate"), &tree));
    TRY(build_fresh(workspace, HEAD, &tree));
    const struct change_request request = {&search->options,
                                           {search->request->trees[BASE], &tree},
                                           .sources = tree.path,
                                           .only = search->tests,
                                           .may_lack_windows = true};
    struct report *report;
    TRY(change_judge(workspace, &request, &report));
    *has_rise = is_same_regression(search, report->verdict);
    return NULL;
}

static struct error *try_commit(struct search *search, const char *commit)
{
    bool has_rise = false;
    const struct error *error = judge_commit(search, commit, &has_rise);
    if (error)
        *map_slot(&search->skipped, commit) = (void *)error->message;
    else if (has_rise)
        search->bad = commit;
    else
        PUSH(search->good, commit);
    return subprocess_check_stop();
}

/* Lists the commits that may still be the first, other than the bad one. Those that best halve the range come
 * first. */
static struct error *list_candidates(const struct search *search, strings *candidates)
{
    strings words = text_split("rev-list --bisect-all", " "), output = {0};
    PUSH(words, search->bad ? search->bad : search->request->trees[HEAD]->commit);
    EACH(good, search->good)
        PUSH(words, text_format("^%s", *good));
    PUSH(words, "--");
    TRY(git_list_words(search->workspace->top, &output, &words));
    const strings lines = text_split(text_join(&output, "\n"), "\n");
    *candidates = (strings){0};
    EACH(line, lines) {
        const char *commit = text_copy_part(*line, strcspn(*line, " "));
        if (!text_same(commit, search->bad))
            PUSH(*candidates, commit);
    }
    return NULL;
}

static const char *first_untried(const struct search *search, const strings *candidates)
{
    EACH(commit, *candidates)
        if (!map_get(&search->skipped, *commit))
            return *commit;
    return NULL;
}

static void prepare(struct search *search, const struct verdict *verdict)
{
    search->options.keep = NULL;
    search->options.wants_flames = false;
    /* An earlier commit may build the same program as base. */
    search->options.rules.allow_same_build = true;
    EACH(row, verdict->rows)
        for (enum side side = 0; side < SIDES && (*row)->regressed; side++)
            if ((*row)->repeats[side])
                *map_slot(&search->regressed, (*row)->repeats[side][0]->name.key) = *row;
    search->tests = suite_regressed_tests(verdict);
    PUSH(search->good, search->request->trees[BASE]->commit);
}

struct error *bisect(struct workspace *workspace, const struct change_request *request, struct report *report)
{
    const struct tree *head = request->trees[HEAD];
    struct search search = {workspace, request, *request->options,
                            .bad = tree_is_dirty(head) ? NULL : head->commit};
    prepare(&search, report->verdict);
    strings candidates;
    TRY(list_candidates(&search, &candidates));
    for (const char *commit; (commit = first_untried(&search, &candidates));) {
        const char *subject = git_subject(workspace->top, commit);
        message_print("bisecting: %u commit%s left; trying %.12s %s", candidates.count,
                      plural(candidates.count), commit, subject);
        TRY(try_commit(&search, commit));
        if (map_get(&search.skipped, commit))
            PUSH(report->notes, text_format("--bisect skipped %.12s (%s): %s", commit, subject,
                                            (const char *)map_get(&search.skipped, commit)));
        TRY(list_candidates(&search, &candidates));
    }
    report->first_rise.commit = search.bad ? search.bad : report->commits[HEAD];
    report->first_rise.subject =
        search.bad ? git_subject(workspace->top, search.bad) : "changes that are not committed";
    EACH(commit, candidates)
        PUSH(report->notes,
             text_format("the first rise may instead be at %.12s, which was skipped", *commit));
    return NULL;
}
