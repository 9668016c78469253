/* Chooses the tests for each further run. The command itself always runs again, so that its runner sets up
 * the same fixtures, folders and variables; the other tests end at once. */
#include "cli/commands/suite.h"

#include "base/text.h"
#include "judge/compare/compare.h"
#include "load/merge/tests.h"
#include "run/record/progress.h"
#include "run/suites/protocol.h"

#include <string.h>

/* The windows to run again. */
struct selection {
    strings tests[SIDES];
    bool needs_all; /* a window that is not a test's differs, and only a whole run measures it */
};

static bool is_empty(const struct selection *selection)
{
    return !selection->needs_all && selection->tests[BASE].count + selection->tests[HEAD].count == 0;
}

static void select_rows(struct selection *selection, const struct verdict *verdict,
                        bool (*is_wanted)(const struct row *))
{
    selection->tests[BASE].count = selection->tests[HEAD].count = 0;
    selection->needs_all = false;
    EACH(row, verdict->rows)
        for (enum side side = 0; side < SIDES && is_wanted(*row); side++) {
            const struct window *window = (*row)->repeats[side] ? (*row)->repeats[side][0] : NULL;
            selection->needs_all |= window && !window->name.is_test;
            if (window && window->name.is_test)
                PUSH(selection->tests[side], window->test->window);
        }
}

static strings both_sides(const struct selection *selection)
{
    strings names = {0};
    for (enum side side = 0; side < SIDES && !selection->needs_all; side++)
        EACH(test, selection->tests[side])
            PUSH(names, *test);
    return names;
}

/* The tests' windows in one run, by name. The caller frees the map. */
static struct map tests_by_name(const struct run *run)
{
    struct map found = {0};
    EACH(window, run->windows)
        if ((*window)->test)
            *map_slot(&found, (*window)->name.key) = *window;
    return found;
}

static struct error *check_all_ran(const struct run *run, const strings *tests)
{
    struct map present = tests_by_name(run);
    const char *missing = NULL;
    EACH(test, *tests)
        missing = map_get(&present, *test) ? missing : *test;
    map_free(&present);
    return missing ? error_new("%s: %s did not run again; make it run every time, or --exclude it", run->path,
                               missing)
                   : NULL;
}

/* One more run of each side, or as many as the session says. */
static struct error *run_selected(struct recorder *recorder, struct ab_session session,
                                  const struct selection *selection, const char *purpose, runs sides[SIDES])
{
    const strings names = both_sides(selection);
    TRY(protocol_select(recorder, &names));
    progress_expect(names.count > 0 ? selection->tests[HEAD].count : 0, purpose);
    session.is_partial = names.count > 0;
    session.selected = names.count > 0 ? &names : NULL;
    session.warmups = 0;
    session.is_settled = NULL;
    session.progress = NULL;
    runs made[SIDES] = {0};
    TRY(ab_session_run(recorder, &session, made));
    for (enum side side = 0; side < SIDES && session.is_partial; side++)
        EACH(run, made[side])
            TRY(check_all_ran(*run, &selection->tests[side]));
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, made[side])
            PUSH(sides[side], *run);
    return NULL;
}

/* Whether the runner started tests more than once, so that some may be the fixtures of others. */
static bool has_several_suites(const struct run *run)
{
    size_t count = 0;
    EACH(image, run->dumps.at[0]->images)
        count += (*image)->suite && (*image)->suite->tests.count > 0;
    return count > 1;
}

static bool allocates_alike(const struct window *a, const struct window *b)
{
    return a && b && a->figures.allocs == b->figures.allocs && a->figures.bytes == b->figures.bytes;
}

/* A test that allocates alike in all the `partial` runs of a side, but not as in the first run; or NULL. */
static const char *find_departure(const runs sides[SIDES], const runs partial[SIDES])
{
    const char *found = NULL;
    for (enum side side = 0; side < SIDES; side++) {
        struct map first = tests_by_name(sides[side].at[0]), earlier = tests_by_name(partial[side].at[0]);
        EACH(each, partial[side].at[partial[side].count - 1]->windows) {
            const char *name = (*each)->name.key;
            const struct window *whole = map_get(&first, name);
            if (whole && !allocates_alike(*each, whole) && allocates_alike(*each, map_get(&earlier, name)))
                found = name;
        }
        map_free(&first);
        map_free(&earlier);
    }
    return found;
}

/* A test that does other work without the rest would pass for one that varies, and so hide a rise. A second
 * run tells the two apart. `*cause` is set if the runs cannot be used. */
static struct error *run_and_confirm(struct recorder *recorder, const struct ab_session *session,
                                     const struct selection *selection, const char *purpose,
                                     const char **cause, runs sides[SIDES])
{
    runs made[SIDES] = {0};
    TRY(run_selected(recorder, *session, selection, purpose, made));
    if (sides[HEAD].count > 0 && !selection->needs_all && find_departure(sides, made)) {
        struct ab_session again = *session;
        again.label = text_format("%sconfirm.", session->label);
        TRY(run_selected(recorder, again, selection, purpose, made));
        const char *test = find_departure(sides, made);
        *cause = test ? text_format("%s allocated differently", test) : NULL;
    }
    for (enum side side = 0; side < SIDES && !*cause; side++)
        EACH(run, made[side])
            PUSH(sides[side], *run);
    return NULL;
}

/* A test may need another that runs before it. Then only whole runs will do, and `*cause` says why. A failure
 * in a whole run stands. */
static struct error *run_selected_or_all(struct recorder *recorder, const struct ab_session *session,
                                         const struct selection *selection, const struct run *first,
                                         const char *purpose, const char **cause, runs sides[SIDES])
{
    if (!*cause) {
        struct error *error = run_and_confirm(recorder, session, selection, purpose, cause, sides);
        if (error && (selection->needs_all || !has_several_suites(first) || subprocess_stop_signal()))
            return error;
        *cause = error ? error->message : *cause;
    }
    return *cause ? run_selected(recorder, *session, &(struct selection){0}, purpose, sides) : NULL;
}

/* More runs only widen a side's range, so a window that has not cleared the other side never will. */
static bool has_moved(const struct row *row)
{
    return row_has_status(row, STATUS_REGRESSED) || row_has_status(row, STATUS_IMPROVED);
}

/* Selects the windows that need another run. Where the sides cannot be compared, the final comparison says
 * so. */
static void select_unsettled(const struct options *options, const runs recorded[SIDES],
                             struct selection *selection)
{
    runs sides[SIDES] = {recorded[BASE], recorded[HEAD]};
    const bool is_prepared = !stage_prepare(options, sides, &(struct blame_options){0});
    struct arena scratch = {0};
    struct verdict *verdict;
    bool is_open;
    {
        USE_ARENA(&scratch);
        is_open = is_prepared && !compare(sides, &options->rules, &verdict) &&
                  (options->rounds || sides[HEAD].count < STEADY_ROUNDS || verdict->counts.unstable > 0);
    }
    select_rows(selection, is_open ? verdict : &(struct verdict){0}, has_moved);
    arena_clear(&scratch);
}

struct error *suite_run_rounds(const struct options *options, struct recorder *recorder,
                               const struct ab_session *session, runs sides[SIDES])
{
    const strings *only = &session->only;
    struct ab_session round = *session;
    round.rounds = 1;
    struct selection selection = {0};
    /* Tests that are asked for by name may be missing on either side, and then all run. */
    if (only->count == 0 ||
        run_selected(recorder, round, &(struct selection){.tests[HEAD] = *only}, NULL, sides))
        TRY(run_selected(recorder, round, &selection, NULL, sides));
    const time_t second = time(NULL);
    struct run *first = sides[HEAD].at[0];
    const char *cause = NULL;
    for (size_t number; (number = sides[HEAD].count + 1) <= session->rounds;) {
        select_unsettled(options, sides, &selection);
        if (is_empty(&selection))
            break;
        if (number >= STEADY_ROUNDS || number == session->rounds)
            wait_for_next_second(second);
        round.label = text_format("again%zu.", number);
        TRY(run_selected_or_all(recorder, &round, &selection, first, text_format("run %zu", number), &cause,
                                sides));
    }
    if (cause)
        PUSH(
            first->notes,
            text_format(
                "every test was repeated, because those that differ did not run alike without the others: %s",
                cause));
    return NULL;
}

static bool differs(const struct row *row)
{
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        if (axis != AXIS_MAPPED && axis_result_change(&row->axes[axis]) != 0)
            return true;
    return row_is_unstable(row);
}

struct error *suite_run_changed(struct recorder *recorder, const struct ab_session *session,
                                const struct verdict *verdict, runs sides[SIDES])
{
    struct selection selection = {0};
    /* If the repeats had to be whole, so must this run be. */
    const runs *repeats = &verdict->runs[HEAD];
    if (repeats->count == 1 || repeats->at[repeats->count - 1]->is_partial)
        select_rows(&selection, verdict, differs);
    return run_selected_or_all(recorder, session, &selection, verdict->runs[HEAD].at[0], "with stacks",
                               &(const char *){NULL}, sides);
}

static bool has_regressed(const struct row *row)
{
    return row->regressed;
}

strings suite_regressed_tests(const struct verdict *verdict)
{
    struct selection selection = {0};
    select_rows(&selection, verdict, has_regressed);
    return both_sides(&selection);
}
