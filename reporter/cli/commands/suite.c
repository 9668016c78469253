/* Chooses the tests for each further run. The command itself always runs again, so that its runner sets up
 * the same fixtures, folders and variables. A process that has none of the chosen tests ends at once, and
 * where that changes no result, one that has some leaves its other tests out. */
#include "cli/commands/suite.h"

#include "base/text.h"
#include "judge/compare/compare.h"
#include "judge/compare/test_pairing.h"
#include "run/record/progress.h"
#include "run/suites/narrowed_runs.h"
#include "run/suites/protocol.h"
#include "run/suites/test_groups.h"

/* The tests to run again, by the names that their windows have on either side. */
struct selection {
    strings names;
    struct map wanted;
    test_pairs pairs; /* those that both sides have */
    bool needs_all;   /* a window that is not a test's differs, and only a whole run measures it */
};

static void select_name(struct selection *selection, const char *name)
{
    void **slot = map_slot(&selection->wanted, name);
    if (!*slot)
        PUSH(selection->names, *slot = (void *)name);
}

static struct selection select_rows(const struct verdict *verdict,
                                    bool (*is_wanted)(const struct verdict *, const struct row *))
{
    struct selection selection = {0};
    EACH(row, verdict->rows) {
        if (!is_wanted(verdict, *row))
            continue;
        if ((*row)->presence == MATCHED && (*row)->repeats[BASE][0]->test && (*row)->repeats[HEAD][0]->test)
            PUSH(selection.pairs, test_pair_of((*row)->repeats[BASE][0], (*row)->repeats[HEAD][0]));
        for (enum side side = 0; side < SIDES; side++) {
            const struct window *window = (*row)->repeats[side] ? (*row)->repeats[side][0] : NULL;
            selection.needs_all |= window && !window->test;
            if (window && window->test)
                select_name(&selection, window->test->window);
        }
    }
    return selection;
}

/* `selection` is NULL if every test runs. */
static struct error *run_session(struct recorder *recorder, struct ab_session session,
                                 const struct selection *selection, const char *purpose, runs made[SIDES])
{
    progress_expect(purpose);
    session.is_partial = selection != NULL;
    session.selected = selection ? &selection->names : NULL;
    session.warmups = 0;
    session.is_settled = NULL;
    session.progress = NULL;
    return ab_session_run(recorder, &session, made);
}

/* The windows of a run's tests that have figures, by name. The caller frees the map. */
static struct map measured_tests(const struct run *run)
{
    struct map found = {0};
    EACH(window, run->windows)
        if ((*window)->test && !(*window)->problem)
            *map_slot(&found, (*window)->name.key) = *window;
    return found;
}

/* Whether a test that passed in the first runs has failed in these. */
static bool has_new_failure(const struct suite_plan *plan, const runs made[SIDES])
{
    bool found = false;
    for (enum side side = 0; side < SIDES; side++) {
        struct map first = measured_tests(plan->first[side]);
        EACH(run, made[side])
            EACH(window, (*run)->windows)
                found |=
                    (*window)->test && (*window)->test->has_failed && map_get(&first, (*window)->name.key);
        map_free(&first);
    }
    return found;
}

/* Runs the processes that have a selected test. The runs are partial if any process is skipped. */
static struct error *run_selected(struct recorder *recorder, struct ab_session session,
                                  struct suite_plan *plan, const struct selection *selection,
                                  const char *purpose, runs made[SIDES])
{
    const bool is_whole = plan->must_be_whole || selection->needs_all || selection->names.count == 0;
    const struct test_selection tests = {
        {plan->first[BASE], plan->first[HEAD]}, is_whole ? NULL : &selection->wanted, .alone = &plan->alone};
    enum left_out left_out;
    TRY(protocol_select(recorder, &tests, &left_out));
    plan->has_left_out_tests |= left_out != LEAVES_OUT_NOTHING;
    return run_session(recorder, session, left_out == LEAVES_OUT_NOTHING ? NULL : selection, purpose, made);
}

/* A test may fail on a file that an earlier run left, because the test that removes it was left out. That one
 * has run by now, so there is a second try. */
static struct error *run_after_clean_up(struct recorder *recorder, const struct ab_session *session,
                                        struct suite_plan *plan, const struct selection *selection,
                                        const char *purpose, runs made[SIDES])
{
    const bool may_find_files = plan->has_left_out_tests;
    plan->has_left_out_tests = false;
    TRY(run_selected(recorder, *session, plan, selection, purpose, made));
    if (!may_find_files || !has_new_failure(plan, made))
        return NULL;
    made[BASE].count = made[HEAD].count = 0;
    return run_selected(recorder, *session, plan, selection, purpose, made);
}

/* The selected tests that did not run in these runs as they did in the first. One that runs alone has other
 * figures, and need only pass. */
static strings find_departures(const struct suite_plan *plan, const struct selection *selection,
                               const runs made[SIDES])
{
    strings departed = {0};
    for (enum side side = 0; side < SIDES; side++) {
        struct map first = measured_tests(plan->first[side]);
        EACH(run, made[side]) {
            struct map later = measured_tests(*run);
            EACH(name, selection->names) {
                const struct window *before = map_get(&first, *name), *now = map_get(&later, *name);
                if (before &&
                    (!now || (!map_get(&plan->alone, *name) && !windows_allocate_alike(before, now))))
                    PUSH(departed, *name);
            }
            map_free(&later);
        }
        map_free(&first);
    }
    return departed;
}

static void add_runs(runs sides[SIDES], const runs made[SIDES])
{
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, made[side])
            PUSH(sides[side], *run);
}

/* A test may need another process that runs before it, or do less work without it, which would hide a rise.
 * Then only whole runs will do. */
static struct error *run_selected_or_all(struct recorder *recorder, const struct ab_session *session,
                                         struct suite_plan *plan, const struct selection *selection,
                                         const char *purpose, runs sides[SIDES])
{
    runs made[SIDES] = {0}, whole[SIDES] = {0};
    TRY(run_after_clean_up(recorder, session, plan, selection, purpose, made));
    const strings departed =
        made[HEAD].at[0]->is_partial ? find_departures(plan, selection, made) : (strings){0};
    if (departed.count > 0) {
        plan->must_be_whole = true;
        PUSH(plan->notes,
             text_format("every test was repeated, because %s did not run alike without the others",
                         departed.at[0]));
        TRY(run_after_clean_up(recorder, session, plan, selection, purpose, whole));
    }
    add_runs(sides, departed.count > 0 ? whole : made);
    return NULL;
}

/* The peak and the mapped bytes follow the tests that ran before, and --within goes by each run's own stacks.
 */
static bool can_narrow(const struct rules *rules, const struct suite_plan *plan,
                       const struct selection *selection)
{
    return !plan->needs_other_tests && !plan->must_be_whole && !plan->alone.table && !selection->needs_all &&
           selection->names.count > 0 && !rules->gates[AXIS_PEAK] && !rules->gates[AXIS_MAPPED] &&
           !rules->within && rules->withouts.count == 0;
}

/* Runs the selected tests without the others in their processes, and adds the runs to `made` if they confirm
 * the first ones. Such runs can show nothing else, so whatever goes wrong in them is left for fuller runs to
 * find. */
static bool run_narrowed(struct recorder recorder, const struct ab_session *session, struct suite_plan *plan,
                         const struct selection *selection, const char *purpose, runs made[SIDES])
{
    const struct test_selection tests = {
        {plan->first[BASE], plan->first[HEAD]}, &selection->wanted, .narrows = true};
    enum left_out left_out;
    if (!can_narrow(session->rules, plan, selection) || protocol_select(&recorder, &tests, &left_out) ||
        left_out != LEAVES_OUT_TESTS)
        return false;
    /* A test may wait for something that another was to do. */
    if (recorder.settings.timeout == 0)
        recorder.settings.timeout = timeout_for_suspected_hang(plan->first_seconds);
    runs narrowed[SIDES] = {0};
    plan->has_left_out_tests = true;
    plan->needs_other_tests = run_session(&recorder, *session, selection, purpose, narrowed) ||
                              !narrowed_runs_confirm(plan->first, &selection->wanted, narrowed);
    if (!plan->needs_other_tests)
        add_runs(made, narrowed);
    return !plan->needs_other_tests;
}

/* Returns whether every round confirmed the first. If one does not, none of them counts. */
static bool repeat_narrowed(const struct recorder *recorder, struct ab_session round, size_t rounds,
                            struct suite_plan *plan, const struct selection *selection, runs sides[SIDES])
{
    runs made[SIDES] = {0};
    for (size_t number = 2; number <= rounds; number++) {
        if (number == rounds && can_narrow(round.rules, plan, selection))
            wait_for_next_second(plan->first_second);
        round.label = text_format("again%zu.", number);
        if (!run_narrowed(*recorder, &round, plan, selection, text_format("run %zu", number), made))
            return false;
    }
    add_runs(sides, made);
    return true;
}

/* Selects windows by the verdict on the runs so far. Where the sides cannot be compared, it selects none, and
 * the final comparison says why. */
static struct selection select_so_far(const struct options *options, const struct ab_session *session,
                                      const runs recorded[SIDES],
                                      bool (*is_wanted)(const struct verdict *, const struct row *),
                                      bool *is_steady)
{
    runs sides[SIDES] = {recorded[BASE], recorded[HEAD]};
    struct verdict *verdict = NULL;
    struct arena scratch = {0};
    bool is_judged = !stage_prepare(options, sides, &(struct blame_options){0});
    {
        USE_ARENA(&scratch);
        is_judged = is_judged && !compare(sides, &options->rules, &verdict);
    }
    struct selection all = is_judged ? select_rows(verdict, is_wanted) : (struct selection){0}, asked = {0};
    *is_steady = !is_judged || verdict->counts.unstable == 0;
    EACH(name, session->only)
        if (map_get(&all.wanted, *name))
            select_name(&asked, *name);
    EACH(pair, all.pairs)
        if (map_get(&asked.wanted, pair->names[BASE]))
            PUSH(asked.pairs, *pair);
    arena_clear(&scratch);
    return session->only.count > 0 ? asked : all;
}

static bool differs(const struct row *row)
{
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        if (axis != AXIS_MAPPED && axis != AXIS_PEAK && axis_result_change(&row->axes[axis]) != 0)
            return true;
    return false;
}

static bool may_differ_by_order(const struct verdict *verdict, const struct row *row)
{
    (void)verdict;
    return test_row_ran_after_others(row) && differs(row);
}

/* A cost that is paid once in a process goes to whichever test needs it first. So a test that differs, and
 * did not follow the same tests on both sides, runs apart from the others from here on. One that cannot
 * pass in a process of its own keeps its figures. */
static struct error *settle_order(const struct options *options, struct recorder *recorder,
                                  struct ab_session round, struct suite_plan *plan, runs sides[SIDES])
{
    struct selection selection = select_so_far(options, &round, sides, may_differ_by_order, &(bool){false});
    round.label = "alone.";
    for (bool is_grouped = true; selection.names.count > 0; is_grouped = false) {
        runs made[SIDES] = {0};
        is_grouped = is_grouped && test_groups_in_order(&selection.pairs, &plan->alone);
        if (!is_grouped)
            plan->alone = test_groups_of_one(&selection.names);
        TRY(run_selected(recorder, round, plan, &selection, "each alone", made));
        const strings departed = find_departures(plan, &selection, made);
        bool is_settled = departed.count == 0;
        for (enum side side = 0; is_grouped && side < SIDES; side++)
            is_settled &= test_groups_kept_order(&selection.pairs, &plan->alone, made[side].at[0], side);
        if (is_settled) {
            add_runs(sides, made);
            return NULL;
        }
        if (is_grouped)
            continue;
        PUSH(plan->notes,
             text_format("%s does not pass in a process of its own, so it is judged where it ran",
                         departed.at[0]));
        EACH(name, departed)
            *map_slot(&selection.wanted, *name) = NULL;
        struct selection rest = {0};
        EACH(name, selection.names)
            if (map_get(&selection.wanted, *name))
                select_name(&rest, *name);
        selection = rest;
    }
    plan->alone = (struct map){0};
    return NULL;
}

/* More runs only widen a side's range, so ranges that overlap always will, unless the first run turns out to
 * be the only odd one. */
static bool has_moved(const struct verdict *verdict, const struct row *row)
{
    return row_has_status(row, STATUS_REGRESSED) || row_has_status(row, STATUS_IMPROVED) ||
           test_row_may_steady(verdict, row);
}

struct error *suite_run_rounds(const struct options *options, struct recorder *recorder,
                               const struct ab_session *session, struct suite_plan *plan, runs sides[SIDES])
{
    struct ab_session round = *session;
    round.rounds = 1;
    const double start = monotonic_seconds();
    TRY(run_selected(recorder, round, plan, &(struct selection){0}, NULL, sides));
    plan->first_seconds = monotonic_seconds() - start;
    for (enum side side = 0; side < SIDES; side++)
        plan->first[side] = sides[side].at[0];
    plan->first_second = time(NULL);
    bool is_steady;
    const struct selection moved = select_so_far(options, session, sides, has_moved, &is_steady);
    if (moved.names.count == 0 && !moved.needs_all)
        return NULL;
    TRY(settle_order(options, recorder, round, plan, sides));
    if (repeat_narrowed(recorder, round, options->rounds ? session->rounds : STEADY_ROUNDS, plan, &moved,
                        sides))
        return NULL;
    for (size_t number = 2; number <= session->rounds; number++) {
        const struct selection selection = select_so_far(options, session, sides, has_moved, &is_steady);
        if ((selection.names.count == 0 && !selection.needs_all) ||
            (!options->rounds && number > STEADY_ROUNDS && is_steady))
            break;
        if (number >= STEADY_ROUNDS || number == session->rounds)
            wait_for_next_second(plan->first_second);
        round.label = text_format("again%zu.", number);
        TRY(run_selected_or_all(recorder, &round, plan, &selection, text_format("run %zu", number), sides));
    }
    return NULL;
}

/* An executable's peak follows its list of tests, so a peak is explained only if it is gated. */
static bool needs_stacks(const struct verdict *verdict, const struct row *row)
{
    return differs(row) ||
           (verdict->rules->gates[AXIS_PEAK] && axis_result_change(&row->axes[AXIS_PEAK]) != 0) ||
           row_is_unstable(row);
}

bool suite_needs_explaining(const struct verdict *verdict)
{
    EACH(row, verdict->rows)
        if (needs_stacks(verdict, *row))
            return true;
    return false;
}

struct error *suite_run_changed(struct recorder *recorder, const struct ab_session *session,
                                struct suite_plan *plan, const struct verdict *verdict, runs sides[SIDES])
{
    const struct selection selection =
        verdict->rules->gates_waste ? (struct selection){0} : select_rows(verdict, needs_stacks);
    return verdict->counts.unstable == 0 &&
                   run_narrowed(*recorder, session, plan, &selection, "with stacks", sides)
               ? NULL
               : run_selected_or_all(recorder, session, plan, &selection, "with stacks", sides);
}

static bool has_regressed(const struct verdict *verdict, const struct row *row)
{
    (void)verdict;
    return row->regressed;
}

strings suite_regressed_tests(const struct verdict *verdict)
{
    const struct selection selection = select_rows(verdict, has_regressed);
    return selection.needs_all ? (strings){0} : selection.names;
}
