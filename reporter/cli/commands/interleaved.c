/* Decides how often the two sides run: until the verdict is certain, and once more if it needs stacks. */
#include "cli/commands/interleaved.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/commands/suite.h"
#include "judge/compare/compare.h"

#include <unistd.h>

enum {
    DEFAULT_ROUNDS = 9,
    ROUNDS_FOR_VARIATION = 3,
};

static void show_progress(size_t done, size_t total)
{
    if (!isatty(STDERR_FILENO))
        return;
    fputs("\r\033[K", stderr);
    if (done < total)
        fprintf(stderr, "allocdiff: round %zu of %zu", done + 1, total);
}

static bool judges_time(const struct options *options)
{
    const struct rules *rules = &options->rules;
    return rules->gates[AXIS_TIME] && options->settings.stacks == STACKS_OFF && rules->job_kind != JOB_DRY &&
           rules->job_kind != JOB_SHORT;
}

/* Returns NULL if the runs so far cannot be compared. The final comparison then reports why. */
static const struct verdict *verdict_so_far(const struct options *options, const runs recorded[SIDES])
{
    runs sides[SIDES] = {recorded[BASE], recorded[HEAD]};
    struct verdict *verdict;
    return stage_prepare(options, sides, &(struct blame_options){0}) ||
                   compare(sides, &options->rules, &verdict)
               ? NULL
               : verdict;
}

/* Whether no further round is needed. More runs only widen a side's range, so ranges that overlap always
 * will. A window whose ranges are apart needs enough runs to rule out chance, and so does --strict, which
 * must see any runs that disagree. */
static bool is_settled(const void *context, const runs sides[SIDES])
{
    const struct options *options = context;
    const struct verdict *verdict = verdict_so_far(options, sides);
    if (!verdict)
        return true;
    const bool moved = verdict->counts.regressed + verdict->counts.improved + verdict->counts.accepted > 0;
    return (!moved && !options->rules.strict) ||
           (sides[HEAD].count >= STEADY_ROUNDS && verdict->counts.unstable == 0);
}

static bool is_time_undecided(const void *context, const runs sides[SIDES])
{
    const struct verdict *verdict = verdict_so_far(context, sides);
    if (verdict && verdict->result != RESULT_REGRESSED)
        EACH(row, verdict->rows)
            if ((*row)->is_time_undecided)
                return true;
    return false;
}

struct error *interleaved_plan(const struct options *options, const struct recorder *recorder,
                               struct ab_session *session)
{
    *session = (struct ab_session){
        .warmups = (size_t)options->warmups,
        .rounds = options->rounds ? (size_t)options->rounds : DEFAULT_ROUNDS,
        .label = "",
        .rules = &options->rules,
        .folder = options->keep ? options->keep : recorder->scratch,
        .progress = show_progress,
        .is_settled = options->rounds || judges_time(options) ? NULL : is_settled,
        .is_undecided =
            options->rounds || options->settings.tests || !judges_time(options) ? NULL : is_time_undecided,
        .context = options};
    return folder_make(session->folder);
}

static struct error *run_session(struct recorder *recorder, const struct ab_session *session,
                                 runs sides[SIDES])
{
    struct error *error = ab_session_run(recorder, session, sides);
    show_progress(0, 0);
    return error;
}

/* --gate waste always looks, since a block that base keeps and head loses changes no figure. */
static bool needs_explaining(const struct verdict *verdict)
{
    if (verdict->rules->gates_waste)
        return true;
    if (verdict->runs[HEAD].at[0]->has_tests)
        return suite_needs_explaining(verdict);
    EACH(row, verdict->rows)
        for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
            if (axis != AXIS_MAPPED && axis_result_change(&(*row)->axes[axis]) != 0)
                return true;
    return verdict->counts.unstable > 0;
}

/* Runs both sides again with stacks, only to explain. The verdict stands whatever they show. */
static struct error *explain_with_stacks(const struct options *options, struct recorder recorder,
                                         struct ab_session again, struct suite_plan *plan,
                                         const struct hunks *hunks, struct report *report)
{
    const struct verdict *verdict = report->verdict;
    again.label = "stacks.";
    again.warmups = 0;
    again.rounds = verdict->counts.unstable > 0 ? ROUNDS_FOR_VARIATION : 1;
    again.is_settled = again.is_undecided = NULL;
    recorder.settings.stacks = STACKS_WASTE;
    runs sides[SIDES] = {0};
    struct blame_options blame_options;
    TRY(options->settings.tests ? suite_run_changed(&recorder, &again, plan, verdict, sides)
                                : run_session(&recorder, &again, sides));
    TRY(stage_prepare(options, sides, &blame_options));
    blame_options.hunks = hunks ? hunks : blame_options.hunks;
    report->explanation = blame_verdict(verdict, sides, &blame_options);
    return NULL;
}

struct error *interleaved_compare(const struct options *options, struct recorder *recorder,
                                  const struct ab_session *session, const struct hunks *hunks,
                                  struct report **report)
{
    runs sides[SIDES] = {0};
    struct suite_plan plan = {0};
    TRY(options->settings.tests ? suite_run_rounds(options, recorder, session, &plan, sides)
                                : run_session(recorder, session, sides));
    TRY(stage_judge(options, sides, hunks, report));
    EACH(note, plan.notes)
        PUSH((*report)->notes, *note);
    if (sides[HEAD].at[0]->stacks < (options->rules.gates_waste ? STACKS_WASTE : STACKS_ON) &&
        (needs_explaining((*report)->verdict) || options->wants_flames)) {
        const struct error *error = explain_with_stacks(options, *recorder, *session, &plan, hunks, *report);
        if (error)
            PUSH((*report)->notes,
                 (*report)->stacks_problem = text_format("the rerun with stacks failed: %s", error->message));
    }
    return subprocess_check_stop();
}
