/* Pairs tests across renamed executables and qualified names, and picks the runs of each that are compared.
 */
#include "judge/compare/test_pairing.h"

#include "base/text.h"
#include "load/merge/windows.h"

#include <string.h>

/* The prefix that all of a run's tests share, or NULL. Executables without tests count only if there are no
 * others. */
static const char *lone_prefix(const struct run *run)
{
    const char *prefixes[2] = {0};
    bool is_mixed[2] = {0};
    EACH(window, run->windows) {
        const struct test *test = (*window)->test;
        if (!test)
            continue;
        const char **prefix = &prefixes[test->is_executable];
        is_mixed[test->is_executable] |= *prefix && !text_same(*prefix, test->suite->prefix);
        *prefix = test->suite->prefix;
    }
    return is_mixed[!prefixes[false]] ? NULL : prefixes[!prefixes[false]];
}

static bool has_prefix(const struct run *run, const char *prefix)
{
    EACH(window, run->windows)
        if ((*window)->test && text_same((*window)->test->suite->prefix, prefix))
            return true;
    return false;
}

struct test_renaming tests_find_renaming(const runs sides[SIDES])
{
    const char *base = lone_prefix(sides[BASE].at[0]), *head = lone_prefix(sides[HEAD].at[0]);
    return base && head && !has_prefix(sides[HEAD].at[0], base) && !has_prefix(sides[BASE].at[0], head)
               ? (struct test_renaming){base, head}
               : (struct test_renaming){0};
}

const char *tests_paired_key(struct test_renaming renaming, const struct window *window)
{
    const struct test *test = window->owner ? window->owner->test : window->test;
    if (!renaming.head_prefix || !test || !text_same(test->suite->prefix, renaming.base_prefix))
        return window->name.key;
    return text_format("%.*s%s", (int)strlen(renaming.head_prefix) - 1, renaming.head_prefix,
                       window->name.key + strlen(renaming.base_prefix) - 1);
}

/* The first window that a side has of the row, if the other side has none and it is a test's. */
static const struct window *unpaired_test(const struct row *row, enum side side)
{
    const struct window *window =
        row->repeats[side] && !row->repeats[side == BASE ? HEAD : BASE] ? row->repeats[side][0] : NULL;
    return window && window->test ? window : NULL;
}

void tests_match_identities(struct verdict *verdict)
{
    struct map added[2] = {0}; /* tests, and their companions */
    EACH(row, verdict->rows) {
        const struct window *window = unpaired_test(*row, HEAD);
        if (window)
            *map_slot(&added[window->owner != NULL], window->test->identity) = *row;
    }
    uint32_t kept = 0;
    EACH(row, verdict->rows) {
        const struct window *window = unpaired_test(*row, BASE);
        struct row *match = window ? map_get(&added[window->owner != NULL], window->test->identity) : NULL;
        if (match && !match->repeats[BASE])
            match->repeats[BASE] = (*row)->repeats[BASE];
        else
            verdict->rows.at[kept++] = *row;
    }
    verdict->rows.count = kept;
    map_free(&added[false]);
    map_free(&added[true]);
}

bool windows_allocate_alike(const struct window *a, const struct window *b)
{
    return a->figures.allocs == b->figures.allocs && a->figures.bytes == b->figures.bytes &&
           a->figures.net == b->figures.net;
}

/* Once a test has run in a process of its own, its figures from among the others no longer count. */
static void prefer_alone(const struct window **repeats, size_t count)
{
    size_t first = 0;
    while (first < count && !repeats[first]->test->suite->is_alone)
        first++;
    for (size_t i = 0; first < count && i < count; i++)
        if (!repeats[i]->test->suite->is_alone)
            repeats[i] = repeats[i > first ? i - 1 : first];
}

/* How many different runs a side has after its first, or 0 if they disagree. A window that was not repeated
 * stands in for the runs that it missed. */
static size_t count_steady_later_runs(const struct window *const *repeats, size_t count)
{
    size_t later = 0;
    for (size_t i = 1; i < count; i++) {
        if (repeats[i] != repeats[0] && !windows_allocate_alike(repeats[i], repeats[count - 1]))
            return 0;
        later += repeats[i] != repeats[i - 1];
    }
    return later;
}

/* In how many runs after the first the test was steady on both sides, with different figures on each. Returns
 * 0 if either side varies after its first run, or if the two sides agree. */
static size_t count_steady_differences(const struct verdict *verdict, const struct row *row)
{
    if (row->presence != MATCHED || !row->repeats[HEAD][0]->test)
        return 0;
    const size_t counts[SIDES] = {verdict->runs[BASE].count, verdict->runs[HEAD].count};
    const size_t base = count_steady_later_runs(row->repeats[BASE], counts[BASE]),
                 head = count_steady_later_runs(row->repeats[HEAD], counts[HEAD]);
    return windows_allocate_alike(row->repeats[BASE][counts[BASE] - 1], row->repeats[HEAD][counts[HEAD] - 1])
               ? 0
           : base < head ? base
                         : head;
}

bool test_row_may_steady(const struct verdict *verdict, const struct row *row)
{
    return count_steady_differences(verdict, row) == 1;
}

/* A first run may do more than all later ones, as when it makes a folder. The range that this gives both
 * sides must not hide a steady difference between them. */
static void drop_odd_first_runs(const struct verdict *verdict, const struct row *row)
{
    for (enum side side = 0; side < SIDES; side++) {
        const struct window **repeats = row->repeats[side], *first = repeats[0],
                            *last = repeats[verdict->runs[side].count - 1];
        for (size_t i = 0; !windows_allocate_alike(first, last) && repeats[i] == first; i++)
            repeats[i] = last;
    }
}

static const struct image *start_of(const struct image *image)
{
    while (!image->suite && image->parent)
        image = image->parent;
    return image;
}

/* The work of each start that a window has: its tests, or if it has none, its command line. */
static strings work_of(const struct image *start)
{
    strings work = {0};
    for (size_t i = 0; start->suite && i < start->suite->tests.count; i++)
        PUSH(work, start->suite->tests.at[i].window + strlen(start->suite->prefix));
    if (work.count == 0)
        PUSH(work, start->conditions->command_digest);
    return work;
}

static struct map all_work_of(const struct window *window)
{
    struct map all = {0};
    EACH(part, window->parts) {
        const strings work = (*part)->image->suite ? work_of((*part)->image) : (strings){0};
        EACH(name, work)
            *map_slot(&all, *name) = (void *)*name;
        mem_free(work.at);
    }
    return all;
}

/* The window, with only the starts that did some of that work; or itself if those are all or none. */
static const struct window *keep_starts(const struct window *window, const struct map *other_work)
{
    struct window *kept = NEW(struct window, .name = window->name, .test = window->test);
    struct map is_shared = {0};
    int64_t starts = 0;
    EACH(part, window->parts) {
        const struct image *start = start_of((*part)->image);
        const strings work = start == (*part)->image ? work_of(start) : (strings){0};
        EACH(name, work)
            if (map_get(other_work, *name))
                *map_pair_slot(&is_shared, (uintptr_t)start, 0) = kept;
        mem_free(work.at);
        if (map_pair_get(&is_shared, (uintptr_t)start, 0)) {
            window_add_part(kept, *part);
            starts += start == (*part)->image;
        }
    }
    map_free(&is_shared);
    kept->figures.ops = starts;
    return starts == 0 || starts == window->figures.ops ? window : kept;
}

/* Where a runner starts an executable once for each test, a new test is a new start with its own set-up. So
 * only the starts that both sides have are compared. A plain program's arguments may differ from run to run,
 * so its starts are told apart only if their numbers differ. */
static void compare_shared_starts(const struct verdict *verdict, const struct row *row)
{
    const struct window *firsts[SIDES] = {row->repeats[BASE][0], row->repeats[HEAD][0]};
    const bool has_tests = firsts[HEAD]->test->suite->tests.count > 0;
    if (verdict->rules->within || verdict->rules->withouts.count > 0 ||
        (firsts[BASE]->figures.ops == firsts[HEAD]->figures.ops &&
         (!has_tests || firsts[HEAD]->figures.ops == 1)))
        return;
    for (enum side side = 0; side < SIDES; side++) {
        struct map other_work = all_work_of(firsts[side == BASE ? HEAD : BASE]);
        const struct window *previous = NULL;
        for (size_t i = 0; i < verdict->runs[side].count; i++) {
            const struct window *window = row->repeats[side][i];
            row->repeats[side][i] =
                window == previous ? row->repeats[side][i - 1] : keep_starts(window, &other_work);
            previous = window;
        }
        map_free(&other_work);
    }
}

void tests_choose_windows(const struct verdict *verdict)
{
    EACH(each, verdict->rows) {
        const struct row *row = *each;
        const struct test *test =
            row->presence == MATCHED && row->repeats[BASE][0]->test ? row->repeats[HEAD][0]->test : NULL;
        if (!test)
            continue;
        for (enum side side = 0; side < SIDES; side++)
            prefer_alone(row->repeats[side], verdict->runs[side].count);
        if (test->is_executable)
            compare_shared_starts(verdict, row);
        if (count_steady_differences(verdict, row) >= 2)
            drop_odd_first_runs(verdict, row);
    }
}

bool test_row_ran_after_others(const struct row *row)
{
    const struct test *base = row->presence == MATCHED ? row->repeats[BASE][0]->test : NULL,
                      *head = base ? row->repeats[HEAD][0]->test : NULL;
    return head && base->after != head->after;
}
