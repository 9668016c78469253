/* Checks the outcomes of the tests on both sides. */
#include "judge/compare/tests.h"

#include "base/text.h"
#include "judge/compare/shards.h"
#include "judge/compare/test_pairing.h"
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

/* A test that cannot run twice in one folder passes only at first. Leaving it out would hide its rise. */
static struct error *check_lost_rises(const struct verdict *verdict, const struct map *failing)
{
    if (!failing->table)
        return NULL;
    const struct test_renaming renaming = tests_find_renaming(verdict->runs);
    struct map first = {0};
    EACH(window, verdict->runs[BASE].at[0]->windows)
        if (!(*window)->problem)
            *map_slot(&first, tests_paired_key(renaming, *window)) = &(*window)->figures;
    EACH(window, verdict->runs[HEAD].at[0]->windows) {
        const char *key = (*window)->name.key;
        const struct figures *base = map_get(&first, key), *head = &(*window)->figures;
        if (base && map_get(failing, key) && !(*window)->problem && select_allows(verdict->rules, *window) &&
            (head->allocs > base->allocs || head->bytes > base->bytes || head->net > base->net))
            return error_new("%s rose in its first run, but fails on base when it is run again; make it "
                             "remove what it leaves behind, or pass --runs 1",
                             text_cut(key, NAME_SHOWN));
    }
    return NULL;
}

struct error *tests_check_sides(struct verdict *verdict)
{
    const struct map failing = tests_failing_on_base(verdict);
    TRY(check_lost_rises(verdict, &failing));
    EACH(run, verdict->runs[HEAD])
        if ((*run)->has_tests && !(*run)->is_partial)
            TRY(check_head(verdict, *run, &failing));
    EACH(run, verdict->runs[BASE])
        if ((*run)->has_tests && !(*run)->is_partial)
            TRY(check_base(verdict, *run));
    return shards_check(verdict);
}
