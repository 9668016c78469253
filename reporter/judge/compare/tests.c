/* Checks the outcomes of the tests on both sides, and excuses what a change in the list of tests causes. */
#include "judge/compare/tests.h"

#include "base/text.h"
#include "judge/compare/shards.h"
#include "judge/compare/test_pairing.h"
#include "judge/conclude.h"
#include "judge/filter.h"
#include "load/merge/checks.h"
#include "load/merge/processes.h"

#include <string.h>

enum { OTHERS_NAMED = 5, NAME_SHOWN = 200 };

/* A problem of a whole executable holds whichever of its tests a filter asks for. */
static bool matters(const struct window *window, const struct rules *rules)
{
    return window->test && window->problem && !name_matches_any(&window->name, &rules->excludes) &&
           (select_allows(rules, window) || window->test->is_executable || text_ends(window->name.key, "/*"));
}

/* The names of the windows from `first` on. */
static const char *names_text(const windows *list, size_t first)
{
    strings names = {0};
    for (size_t i = first; i < list->count && names.count < OTHERS_NAMED; i++)
        PUSH(names, text_cut(list->at[i]->name.full, NAME_SHOWN));
    if (list->count - first > OTHERS_NAMED)
        PUSH(names, text_format("and %zu more", list->count - first - OTHERS_NAMED));
    return text_join(&names, ", ");
}

static struct error *refuse(const struct run *run, const windows *list)
{
    if (list->count == 0)
        return NULL;
    struct error *error = run_window_error(run, list->at[0]);
    if (list->count > 1)
        error->message = text_format("%s (also at fault: %s)", error->message, names_text(list, 1));
    error->detail = list->at[0]->test->output ? list->at[0]->test->output : run->last_output;
    return error;
}

/* The tests that failed, and then the executables, whose failure may only be an echo of theirs. */
static windows failed_tests(const struct run *run, const struct rules *rules, const struct map *excused)
{
    windows failed = {0};
    for (int executables = 0; executables < 2; executables++)
        EACH(window, run->windows)
            if (matters(*window, rules) && (*window)->test->has_failed &&
                (*window)->test->is_executable == executables && !map_get(excused, (*window)->name.key))
                PUSH(failed, *window);
    return failed;
}

struct error *tests_check_run(const struct run *run, const struct rules *rules)
{
    EACH(dump, run->dumps) {
        const struct ending ending = (*dump)->interrupted_by
                                         ? (struct ending){END_SIGNAL, (*dump)->interrupted_by, NULL}
                                         : processes_first_ending(*dump);
        if (run->has_tests && ending_is_stop(ending) && ending_status(ending) != rules->expected_exit)
            return error_new("%s: the command %s, so some tests may not have run; let it finish",
                             (*dump)->path, ending_text(ending));
    }
    windows unmeasured = {0};
    EACH(window, run->windows)
        if (matters(*window, rules) && !(*window)->test->has_failed)
            PUSH(unmeasured, *window);
    return refuse(run, &unmeasured);
}

struct error *tests_check_passed(const struct run *run, const struct rules *rules)
{
    const windows failed = failed_tests(run, rules, &(struct map){0});
    return refuse(run, &failed);
}

struct map tests_failing_on_base(const struct verdict *verdict)
{
    struct map failing = {0};
    if (verdict->runs[BASE].count == 0 || !verdict->runs[BASE].at[0]->has_tests)
        return failing;
    const struct test_renaming renaming = tests_find_renaming(verdict->runs);
    EACH(run, verdict->runs[BASE])
        EACH(window, (*run)->windows)
            if (!(*run)->is_partial && (*window)->test && (*window)->test->has_failed &&
                !(*window)->test->suite->is_alone)
                *map_slot(&failing, tests_paired_key(renaming, *window)) = *window;
    return failing;
}

static bool has_failed_test(const struct run *run)
{
    EACH(window, run->windows)
        if ((*window)->test && (*window)->test->has_failed)
            return true;
    return false;
}

static struct error *check_base(struct verdict *verdict, const struct run *run)
{
    const windows failed = failed_tests(run, verdict->rules, &(struct map){0});
    struct error *error =
        has_failed_test(run) ? refuse(run, &failed) : run_check_status(run, verdict->rules->expected_exit);
    if (error && verdict->rules->strict) {
        error->message = text_format("%s (refused by --strict)", error->message);
        return error;
    }
    if (failed.count > 0)
        verdict_note(verdict,
                     "%s fail%s on base, and so %s not judged; nor is any test that base did not reach",
                     names_text(&failed, 0), failed.count == 1 ? "s" : "", failed.count == 1 ? "is" : "are");
    else if (error)
        verdict_note(verdict, "the command fails on base, so any test that base did not reach is not judged");
    return NULL;
}

static struct error *check_head(const struct verdict *verdict, const struct run *run,
                                const struct map *excused)
{
    const windows failed = failed_tests(run, verdict->rules, excused);
    TRY(refuse(run, &failed));
    struct error *error = has_failed_test(run) ? NULL : run_check_status(run, verdict->rules->expected_exit);
    if (error)
        error->detail = run->last_output;
    return error;
}

struct error *tests_check_sides(struct verdict *verdict)
{
    const struct map failing = tests_failing_on_base(verdict);
    EACH(run, verdict->runs[HEAD])
        if ((*run)->has_tests && !(*run)->is_partial)
            TRY(check_head(verdict, *run, &failing));
    EACH(run, verdict->runs[BASE])
        if ((*run)->has_tests && !(*run)->is_partial)
            TRY(check_base(verdict, *run));
    return shards_check(verdict);
}

/* What the two sides have of one executable, by its prefix. */
struct executable {
    size_t tests[SIDES];
    long double net_change;
};

static struct executable *executable_in(struct map *executables, struct test_renaming renaming,
                                        const struct test *test)
{
    const char *prefix = test->suite->prefix;
    void **slot =
        map_slot(executables, text_same(prefix, renaming.base_prefix) ? renaming.head_prefix : prefix);
    return *slot = *slot ? *slot : NEW(struct executable, .net_change = 0);
}

static struct map sum_executables(const struct verdict *verdict, struct test_renaming renaming)
{
    struct map executables = {0};
    for (enum side side = 0; side < SIDES; side++)
        EACH(window, verdict->runs[side].at[0]->windows) {
            const struct test *test = (*window)->owner ? NULL : (*window)->test;
            struct executable *executable = test ? executable_in(&executables, renaming, test) : NULL;
            if (!executable)
                continue;
            executable->tests[side] += !test->is_executable;
            if ((*window)->figures.net != UNKNOWN)
                executable->net_change += (long double)(*window)->figures.net * (side == HEAD ? 1 : -1);
        }
    return executables;
}

struct error *tests_check_executables(const struct verdict *verdict)
{
    const struct run *head = verdict->runs[HEAD].at[0];
    const struct test_renaming renaming = tests_find_renaming(verdict->runs);
    struct map executables = sum_executables(verdict, renaming);
    EACH(each, verdict->rows) {
        const struct row *row = *each;
        const struct window *base = row->repeats[BASE] ? row->repeats[BASE][0] : NULL;
        const struct test *test = base && !base->owner ? base->test : NULL;
        if (!test || row->is_tool || name_matches_any(&row->name, &verdict->rules->accepts))
            continue;
        const struct executable *executable = executable_in(&executables, renaming, test);
        const char *glob = test->is_executable ? test->window : text_format("%s*", test->suite->prefix);
        const bool is_lost = test->is_executable ? executable->tests[BASE] + executable->tests[HEAD] == 0
                                                 : executable->tests[HEAD] == 0;
        if (row->presence == REMOVED && is_lost)
            return error_new(
                "%s: no test of %s ran, though the base has some; if the executable was removed or "
                "renamed on purpose, pass --accept %s",
                head->path, basename(test->suite->path), text_shell_words(&glob, 1));
        const struct test *other = row->presence == MATCHED ? row->repeats[HEAD][0]->test : NULL;
        if (other && other->passes == test->passes && other->failed_starts > test->failed_starts &&
            executable->tests[HEAD] == 0)
            return error_new(
                "%s: %s failed more often than in base, though the command went on; make the sides "
                "end alike, or pass --accept %s",
                head->path, basename(other->suite->path), text_shell_words(&glob, 1));
    }
    map_free(&executables);
    return NULL;
}

static bool rose_on(const struct row *row, enum axis axis)
{
    return row->axes[axis].status == STATUS_REGRESSED;
}

/* A window that frees what an earlier one left has a net that follows the earlier one's. That is no leak,
 * unless the executable as a whole holds more. */
static void excuse_moved_frees(struct row *row, const struct test *test, const struct executable *executable)
{
    if (rose_on(row, AXIS_NET) && executable->net_change <= 0 && !row->repeats[HEAD][0]->owner &&
        (test->is_executable || row->axes[AXIS_NET].amounts[HEAD].total <= 0))
        row_let_pass(row, AXIS_NET);
}

/* The tests that ran in the starts of an executable's window. */
static size_t count_tests(const struct window *window)
{
    size_t count = 0;
    EACH(part, window->parts)
        count += (*part)->image->suite ? (*part)->image->suite->tests.count : 0;
    return count;
}

/* An unknown or stripped harness may allocate for each test, and nothing tells that from the project's own
 * work. */
static void excuse_longer_list(struct row *row, const struct test *test)
{
    if (!test->is_executable || (test->suite->state != SUITE_HOOKED && !test->suite->is_stripped) ||
        !row_has_status(row, STATUS_REGRESSED))
        return;
    const size_t tests[SIDES] = {count_tests(row->repeats[BASE][0]), count_tests(row->repeats[HEAD][0])};
    if (tests[HEAD] <= tests[BASE])
        return;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        const struct amount *amounts = row->axes[axis].amounts;
        if (rose_on(row, axis) &&
            amount_value(amounts[HEAD]) * tests[BASE] > amount_value(amounts[BASE]) * tests[HEAD])
            return;
    }
    row_excuse(row, "it has more tests, and allocates no more for each");
}

void tests_excuse(struct verdict *verdict)
{
    if (!verdict->runs[HEAD].at[0]->has_tests)
        return;
    const struct test_renaming renaming = tests_find_renaming(verdict->runs);
    struct map executables = sum_executables(verdict, renaming);
    const struct row *reordered = NULL;
    EACH(row, verdict->rows) {
        const struct test *test = (*row)->presence == MATCHED ? (*row)->repeats[HEAD][0]->test : NULL;
        if (!test || !row_has_status(*row, STATUS_REGRESSED))
            continue;
        excuse_moved_frees(*row, test, executable_in(&executables, renaming, test));
        excuse_longer_list(*row, test);
        reordered =
            test_row_ran_after_others(*row) && row_has_status(*row, STATUS_REGRESSED) ? *row : reordered;
    }
    map_free(&executables);
    if (reordered)
        verdict_note(verdict,
                     "%s did not follow the same tests on both sides, so it may have taken over a cost that "
                     "is paid once in a process",
                     text_cut(reordered->key, NAME_SHOWN));
}
