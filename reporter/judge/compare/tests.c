/* Applies the rules for tests: which stop a verdict, how they are paired, and which may rise. */
#include "judge/compare/tests.h"

#include "base/text.h"
#include "judge/conclude.h"
#include "judge/filter.h"
#include "load/merge/checks.h"
#include "load/merge/tests.h"

#include <string.h>

enum { OTHERS_NAMED = 5, NAME_SHOWN = 200 };

struct error *tests_check_run(const struct run *run, const struct rules *rules)
{
    const struct window *first = NULL;
    strings others = {0};
    size_t count = 0;
    EACH(window, run->windows) {
        /* A problem of a whole executable holds whichever of its tests a filter asks for. */
        if (!(*window)->test || !(*window)->problem || name_matches_any(&(*window)->name, &rules->excludes) ||
            !(select_allows(rules, *window) || text_ends((*window)->name.key, "/*")))
            continue;
        if (!first)
            first = *window;
        else if (count++ < OTHERS_NAMED)
            PUSH(others, text_cut((*window)->name.full, NAME_SHOWN));
    }
    if (!first)
        return run->has_tests ? tests_check_found(run) : NULL;
    struct error *error = run_window_error(run, first);
    if (count > OTHERS_NAMED)
        PUSH(others, text_format("and %zu more", count - OTHERS_NAMED));
    if (count > 0)
        error->message = text_format("%s (also at fault: %s)", error->message, text_join(&others, ", "));
    error->detail = first->test->output;
    return error;
}

/* The prefix that all of a run's tests share, or NULL. */
static const char *lone_prefix(const struct run *run)
{
    const char *prefix = NULL;
    EACH(window, run->windows)
        if ((*window)->test) {
            if (prefix && !text_same(prefix, (*window)->test->suite->prefix))
                return NULL;
            prefix = (*window)->test->suite->prefix;
        }
    return prefix;
}

struct test_renaming tests_find_renaming(const runs sides[SIDES])
{
    const char *base = lone_prefix(sides[BASE].at[0]), *head = lone_prefix(sides[HEAD].at[0]);
    return (struct test_renaming){base && !text_same(base, head) ? head : NULL};
}

const char *tests_paired_key(struct test_renaming renaming, const struct window *window)
{
    const char *key = window->name.key;
    return renaming.head_prefix && window->name.is_test && !text_starts(key, renaming.head_prefix)
               ? text_format("%s%s", renaming.head_prefix, key + test_prefix_length(key))
               : key;
}

struct error *tests_check_executables(const struct verdict *verdict)
{
    const struct run *head = verdict->runs[HEAD].at[0];
    const struct test_renaming renaming = tests_find_renaming(verdict->runs);
    struct map present = {0};
    EACH(window, head->windows)
        if ((*window)->test)
            *map_slot(&present, (*window)->test->suite->prefix) = *window;
    EACH(row, verdict->rows) {
        const struct test *test = (*row)->presence == REMOVED ? (*row)->repeats[BASE][0]->test : NULL;
        if (!test || renaming.head_prefix || map_get(&present, test->suite->prefix) ||
            name_matches_any(&(*row)->name, &verdict->rules->accepts))
            continue;
        const char *glob = text_format("%s*", test->suite->prefix);
        return error_new("%s: no test of %s ran, though the base has some; if the executable was removed or "
                         "renamed on purpose, pass --accept %s",
                         head->path, basename(test->suite->path), text_shell_words(&glob, 1));
    }
    map_free(&present);
    return NULL;
}

void tests_excuse_edited(struct row *row)
{
    const struct test *test = row->repeats[HEAD] ? row->repeats[HEAD][0]->test : NULL;
    if (!test || !test->is_edited || !row_has_status(row, STATUS_REGRESSED))
        return;
    row_excuse(row, "its own body was edited");
}
