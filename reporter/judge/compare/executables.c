/* Sums each executable's windows, and excuses what a change in its list of tests causes. */
#include "judge/compare/executables.h"

#include "base/text.h"
#include "judge/compare/test_pairing.h"
#include "judge/conclude.h"

#include <math.h>
#include <string.h>

enum { NAME_SHOWN = 200 };

/* What the two sides have of one executable, by its prefix. */
struct executable {
    size_t tests[SIDES];
    long double net_change;
    const struct test *last_on_head; /* the test in which it ended there, or NULL */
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
            executable->last_on_head = side == HEAD && test->ended_process ? test : executable->last_on_head;
            executable->tests[side] += !test->is_executable;
            if ((*window)->figures.net != UNKNOWN)
                executable->net_change += (long double)(*window)->figures.net * (side == HEAD ? 1 : -1);
        }
    return executables;
}

struct error *executables_check(const struct verdict *verdict)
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
        if (row->presence == REMOVED && !test->is_executable && executable->last_on_head)
            return error_new(
                "%s: %s ended its process before %s ran; fix it, or leave it out with the framework's filter",
                head->path, executable->last_on_head->window, test->window);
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
    /* What a harness keeps for a new test, it must also have allocated. More than that is a free that was
     * lost. */
    if (tests[HEAD] <= tests[BASE] || row_change(row, AXIS_NET) > fmaxl(0, row_change(row, AXIS_BYTES)))
        return;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        const struct amount *amounts = row->axes[axis].amounts;
        if (rose_on(row, axis) &&
            amount_value(amounts[HEAD]) * tests[BASE] > amount_value(amounts[BASE]) * tests[HEAD])
            return;
    }
    row_excuse(row, "it has more tests, and allocates no more for each");
}

static struct map groups_of(const struct window *window)
{
    struct map names = {0};
    EACH(part, window->parts)
        for (size_t i = 0; (*part)->image->suite && i < (*part)->image->suite->groups.count; i++)
            *map_slot(&names, (*part)->image->suite->groups.at[i].name) = (void *)window;
    return names;
}

/* An executable's figures, less the set-up of the groups that the other side's window lacks. */
static struct figures without_own_groups(const struct window *window, const struct window *other)
{
    struct map shared = groups_of(other);
    struct figures rest = window->figures;
    EACH(part, window->parts)
        for (size_t i = 0; (*part)->image->suite && i < (*part)->image->suite->groups.count; i++) {
            const struct test_group *group = &(*part)->image->suite->groups.at[i];
            if (map_get(&shared, group->name))
                continue;
            /* Only a damaged dump can overflow these. */
            __builtin_sub_overflow(rest.allocs, group->allocs, &rest.allocs);
            __builtin_sub_overflow(rest.bytes, group->bytes, &rest.bytes);
            __builtin_sub_overflow(rest.net, group->net, &rest.net);
        }
    map_free(&shared);
    return rest;
}

/* A new suite's set-up is as new as its tests. */
static void excuse_new_groups(const struct verdict *verdict, struct row *row, const struct test *test)
{
    const struct window *base = row->repeats[BASE][0], *head = row->repeats[HEAD][0];
    if (!test->is_executable || !row_has_status(row, STATUS_REGRESSED) || verdict->rules->within ||
        verdict->rules->withouts.count > 0)
        return;
    const struct figures before = without_own_groups(base, head), after = without_own_groups(head, base);
    if (after.allocs < head->figures.allocs && before.ops == after.ops && after.allocs <= before.allocs &&
        after.bytes <= before.bytes && after.net <= before.net)
        row_excuse(row, "the rise is the set-up of new tests");
}

void executables_excuse(struct verdict *verdict)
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
        excuse_new_groups(verdict, *row, test);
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
