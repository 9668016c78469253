/* Lets git choose the commit that best halves what is left, and compares that commit with base. */
#include "cli/commands/bisect.h"

#include "base/text.h"
#include "cli/commands/suite.h"
#include "judge/compare/compare.h"
#include "run/git/repository.h"
#include "run/git/worktrees.h"

#include <string.h>

struct search {
    const struct bisection *bisection;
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
        if (row_has_status(*row, STATUS_REGRESSED) &&
            map_get(&search->regressed, base ? base->name.key : (*row)->key))
            return true;
    }
    return false;
}

static struct error *build_and_judge(struct search *search, const char *commit, struct trees *trees,
                                     bool *has_rise)
{
    const struct bisection *bisection = search->bisection;
    struct ab_session session = *bisection->session;
    session.folder = bisection->recorder->scratch;
    session.label = "bisect.";
    session.sides[HEAD].idle_path = text_format("%s/%.12s", session.folder, commit);
    /* A side that is checked out as base is the commit alone, without the user's changes. */
    TRY(trees_add(trees, BASE, bisection->repository, commit, session.sides[HEAD].idle_path));
    if (search->options.build)
        TRY(bisection->build(&search->options, &session.sides[HEAD], HEAD, commit));
    runs sides[SIDES] = {0};
    struct verdict *verdict;
    TRY(interleaved_run(&search->options, bisection->recorder, &session, NULL, &search->tests, sides));
    TRY(stage_prepare(&search->options, sides, &(struct blame_options){0}));
    TRY(compare(sides, &search->options.rules, &verdict));
    *has_rise = is_same_regression(search, verdict);
    return NULL;
}

static struct error *try_commit(struct search *search, const char *commit)
{
    struct trees trees = {0};
    bool has_rise = false;
    const struct error *error = build_and_judge(search, commit, &trees, &has_rise);
    trees_remove(&trees);
    if (error)
        *map_slot(&search->skipped, commit) = (void *)error->message;
    else if (has_rise)
        search->bad = commit;
    else
        PUSH(search->good, commit);
    return subprocess_check_stop();
}

/* The commits that may still be the first, other than the bad one, with the most telling first. */
static struct error *list_candidates(const struct search *search, strings *candidates)
{
    strings words = text_split("git -C", " ");
    const char *const fixed[] = {search->bisection->repository, "rev-list", "--bisect-all",
                                 search->bad ? search->bad : search->bisection->commits[HEAD], "--not"};
    for (size_t i = 0; i < LENGTH(fixed); i++)
        PUSH(words, fixed[i]);
    EACH(good, search->good)
        PUSH(words, *good);
    PUSH(words, "--");
    PUSH(words, NULL);
    struct ending ending;
    const char *output, *errors;
    TRY(subprocess_capture((struct command){.arguments = words.at}, &ending, &output, &errors));
    if (ending_status(ending) != 0)
        return error_new("git rev-list %s, so --bisect has no commits to try: %s", ending_text(ending),
                         errors);
    const strings lines = text_split(output, "\n");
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

static const char *subject_of(const struct search *search, const char *commit)
{
    const char *subject;
    return git(search->bisection->repository, &subject, "log", "-1", "--no-show-signature", "--format=%s",
               commit, "--", NULL)
               ? ""
               : subject;
}

static void prepare(struct search *search, const struct verdict *verdict)
{
    /* An earlier commit may build the same program as base, or lack one of its windows. */
    search->options.rules.allow_same_build = true;
    search->options.rules.accepts = text_split("*", " ");
    EACH(row, verdict->rows)
        for (enum side side = 0; side < SIDES && (*row)->regressed; side++)
            if ((*row)->repeats[side])
                *map_slot(&search->regressed, (*row)->repeats[side][0]->name.key) = *row;
    search->tests = suite_regressed_tests(verdict);
    PUSH(search->good, search->bisection->commits[BASE]);
}

struct error *bisect(const struct bisection *bisection, struct report *report)
{
    struct search search = {bisection, *bisection->options,
                            .bad = bisection->is_dirty ? NULL : bisection->commits[HEAD]};
    prepare(&search, report->verdict);
    strings candidates;
    TRY(list_candidates(&search, &candidates));
    for (const char *commit; (commit = first_untried(&search, &candidates));) {
        const char *subject = subject_of(&search, commit);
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
        search.bad ? subject_of(&search, search.bad) : "changes that are not committed";
    EACH(commit, candidates)
        PUSH(report->notes,
             text_format("the first rise may instead be at %.12s, which was skipped", *commit));
    return NULL;
}
