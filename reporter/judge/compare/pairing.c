/* Pairs windows by key, and then pairs what is left across renamed programs and cargo's hashes. */
#include "judge/compare/pairing.h"

#include "base/text.h"
#include "judge/compare/executables.h"
#include "judge/compare/functions.h"
#include "judge/compare/test_pairing.h"
#include "judge/compare/tests.h"
#include "judge/filter.h"
#include "load/merge/checks.h"
#include "load/merge/companions.h"

/* The keys of the windows that are judged. Tags may differ between the sides, and one side's are enough. */
static struct map choose_keys(const struct verdict *verdict)
{
    bool any_named = false;
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, verdict->runs[side])
            any_named |= (*run)->has_named;
    struct map chosen = {0};
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, verdict->runs[side])
            EACH(window, (*run)->windows)
                if (select_judges(verdict->rules, *window, any_named))
                    *map_slot(&chosen, (*window)->name.key) = *window;
    return chosen;
}

struct pairing_rule {
    bool by_method;
    struct test_renaming renaming;
};

/* Under --match method, a companion is matched by its owner's method, because its own is always "children".
 */
static const char *pairing_key(struct pairing_rule rule, const struct window *window)
{
    if (!rule.by_method)
        return tests_paired_key(rule.renaming, window);
    const struct name *name = window->owner ? &window->owner->name : &window->name;
    return window->name.key + (name_method(name) - name->key);
}

/* The windows that have a companion in some run. */
struct owners {
    struct pairing_rule rule;
    struct map by_key;
};

static bool is_an_owner(const struct window *window, const void *context)
{
    const struct owners *owners = context;
    return map_get(&owners->by_key, pairing_key(owners->rule, window));
}

/* A companion that comes or goes while its owner stays is a change from zero, or to zero. */
static void fill_in_companions(struct verdict *verdict)
{
    struct owners owners = {.rule = {verdict->rules->by_method, tests_find_renaming(verdict->runs)}};
    bool any = false;
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, verdict->runs[side])
            EACH(window, (*run)->windows)
                if ((*window)->owner) {
                    *map_slot(&owners.by_key, pairing_key(owners.rule, (*window)->owner)) = *window;
                    any = true;
                }
    const bool are_repeats = verdict->runs[BASE].at == verdict->runs[HEAD].at;
    for (enum side side = 0; side < SIDES && any; side++) {
        runs filled = {0};
        EACH(run, verdict->runs[side])
            PUSH(filled, companions_fill_in(*run, is_an_owner, &owners));
        verdict->runs[side] = are_repeats && side == HEAD ? verdict->runs[BASE] : filled;
    }
    map_free(&owners.by_key);
}

struct pairer {
    struct pairing_rule rule;
    struct map chosen, failing, by_key;
};

/* In a partial run, a test may have failed for want of a process that was skipped, or have run in fewer of
 * the processes that have it. */
static bool is_usable_repeat(const struct row *row, enum side side, const struct window *window)
{
    const struct window *first = row && row->repeats[side] ? row->repeats[side][0] : NULL;
    return first && window->test && !window->problem && window->figures.ops == first->figures.ops;
}

static struct error *add_run(struct verdict *verdict, struct pairer *pairer, enum side side, size_t repeat)
{
    const struct run *run = verdict->runs[side].at[repeat];
    EACH(each, run->windows) {
        const struct window *window = *each;
        if (!map_get(&pairer->chosen, window->name.key) ||
            map_get(&pairer->failing,
                    tests_paired_key(pairer->rule.renaming, window->owner ? window->owner : window)))
            continue;
        const char *key = pairing_key(pairer->rule, window);
        if (run->is_partial && !is_usable_repeat(map_get(&pairer->by_key, key), side, window))
            continue;
        if (window->problem)
            return run_window_error(run, window);
        void **slot = map_slot(&pairer->by_key, key);
        if (!*slot) {
            *slot = NEW(struct row, .key = key, .is_process = window->is_process);
            PUSH(verdict->rows, *slot);
        }
        struct row *row = *slot;
        row->name = window->name;
        if (!row->repeats[side])
            row->repeats[side] = mem_alloc(verdict->runs[side].count, sizeof(struct window *));
        if (row->repeats[side][repeat])
            return error_new("%s: %s and %s have the same key, %s; rename one, or narrow with --filter",
                             run->path, row->repeats[side][repeat]->name.full, window->name.full, key);
        row->repeats[side][repeat] = window;
    }
    return NULL;
}

/* Two builds of one program often have two names. */
static void match_lone_processes(struct verdict *verdict)
{
    struct row **both = verdict->rows.at;
    if (verdict->rows.count != 2 || !both[0]->is_process || !both[1]->is_process || both[0]->repeats[HEAD] ||
        both[1]->repeats[BASE])
        return;
    both[1]->repeats[BASE] = both[0]->repeats[BASE];
    both[0] = both[1];
    verdict->rows.count = 1;
}

/* When the first process of a row's window started, among those of its run. */
static size_t start_order(const struct verdict *verdict, const struct row *row, enum side side)
{
    const struct run *run = verdict->runs[side].at[0];
    const struct window *window = row->repeats[side][0];
    size_t order = 0;
    while (window && order < run->images.count && run->images.at[order] != window->parts.at[0]->image)
        order++;
    return order;
}

/* Of the rows that only this side has, and whose name is `stem` and a hash, the one that started first. */
static struct row **first_unpaired(const struct verdict *verdict, const char *stem, enum side side)
{
    struct row **first = NULL;
    EACH(row, verdict->rows)
        if (*row && (*row)->is_process && !(*row)->repeats[side == BASE ? HEAD : BASE] &&
            text_same(name_without_hash(&(*row)->name), stem) &&
            (!first || start_order(verdict, *row, side) < start_order(verdict, *first, side)))
            first = row;
    return first;
}

/* cargo's hash changes with the version, the compiler and the flags. A crate's library and its program share
 * a name, and cargo runs their tests in a fixed order. */
static void match_across_hashes(struct verdict *verdict)
{
    EACH(row, verdict->rows) {
        const char *stem = *row && !(*row)->repeats[HEAD] ? name_without_hash(&(*row)->name) : NULL;
        if (!stem || stem == (*row)->name.key)
            continue;
        for (struct row **base, **head;
             (base = first_unpaired(verdict, stem, BASE)) && (head = first_unpaired(verdict, stem, HEAD));
             *base = NULL)
            (*head)->repeats[BASE] = (*base)->repeats[BASE];
    }
    uint32_t kept = 0;
    EACH(row, verdict->rows)
        if (*row)
            verdict->rows.at[kept++] = *row;
    verdict->rows.count = kept;
}

static bool uses_tree(const struct verdict *verdict, const struct row *row)
{
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; row->repeats[side] && i < verdict->runs[side].count; i++)
            EACH(part, row->repeats[side][i]->parts)
                if (run_image_build(verdict->runs[side].at[i], (*part)->image)->uses_tree)
                    return true;
    return false;
}

static bool is_whole_program(const struct row *row)
{
    const struct test *test = row->repeats[row->repeats[HEAD] ? HEAD : BASE][0]->test;
    return row->is_process || (test && test->is_executable && test->suite->tests.count == 0);
}

/* The number of files in the tree moves what make or a shell allocates, and that is not the project's doing.
 */
static void mark_tools(struct verdict *verdict)
{
    bool any_from_tree = false;
    EACH(row, verdict->rows)
        any_from_tree |= uses_tree(verdict, *row);
    EACH(row, verdict->rows)
        (*row)->is_tool = any_from_tree && is_whole_program(*row) && !uses_tree(verdict, *row) &&
                          !name_matches_any(&(*row)->name, &verdict->rules->filters);
}

static struct error *check_repeats(const struct verdict *verdict, const struct row *row)
{
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; row->repeats[side] && i < verdict->runs[side].count; i++) {
            /* A window that was not repeated keeps the figures that it had. A command that builds the tests
             * runs the project's generators only the first time. */
            const struct test *test = i > 0 ? row->repeats[side][i - 1]->test : NULL;
            if (!row->repeats[side][i] && i > 0 &&
                (verdict->runs[side].at[i]->is_partial || (test && test->is_executable)))
                row->repeats[side][i] = row->repeats[side][i - 1];
            if (!row->repeats[side][i])
                return error_new("%s: %s is missing, though other runs of the same side have it; "
                                 "make the program open it every time, or --exclude it",
                                 verdict->runs[side].at[i]->path, row->key);
        }
    return NULL;
}

static struct error *check_presence(const struct verdict *verdict, bool base_is_red)
{
    const char *base = verdict->runs[BASE].at[0]->path, *head = verdict->runs[HEAD].at[0]->path;
    bool any_matched = false;
    EACH(row, verdict->rows)
        any_matched |= (*row)->presence == MATCHED;
    EACH(row, verdict->rows)
        TRY(functions_check_row(verdict, *row));
    if (verdict->rows.count == 0)
        return error_no_match("no window is left to judge; loosen --filter, --exclude or --categories");
    if (!any_matched && !base_is_red)
        return error_no_match("%s and %s have no window in common; `allocdiff show` lists them%s", base, head,
                              verdict->rows.at[0]->is_process
                                  ? ""
                                  : ", and --match method compares by the last part of the name");
    EACH(row, verdict->rows)
        if ((*row)->presence == REMOVED && !(*row)->is_tool && !(*row)->name.is_test &&
            !(*row)->repeats[BASE][0]->owner && !name_matches_any(&(*row)->name, &verdict->rules->accepts))
            return error_new(
                "%s: %s is missing, though the base has it; if it was removed on purpose, pass --accept %s",
                head, (*row)->name.full, text_shell_words(&(*row)->name.key, 1));
    return executables_check(verdict);
}

struct error *pairing_make_rows(struct verdict *verdict)
{
    fill_in_companions(verdict);
    TRY(select_check_patterns(verdict->rules, verdict->runs));
    struct pairer pairer = {{verdict->rules->by_method, tests_find_renaming(verdict->runs)},
                            choose_keys(verdict),
                            .failing = tests_failing_on_base(verdict)};
    for (enum side side = 0; side < SIDES; side++)
        for (size_t repeat = 0; repeat < verdict->runs[side].count; repeat++)
            TRY(add_run(verdict, &pairer, side, repeat));
    /* The change that mends a suite in which everything failed must be able to pass. Its tests count as new.
     */
    const bool base_is_red = pairer.failing.table;
    if (base_is_red && verdict->rows.count == 0) {
        pairer.failing = (struct map){0};
        for (size_t repeat = 0; repeat < verdict->runs[HEAD].count; repeat++)
            TRY(add_run(verdict, &pairer, HEAD, repeat));
    }
    map_free(&pairer.chosen);
    map_free(&pairer.failing);
    map_free(&pairer.by_key);
    tests_match_identities(verdict);
    match_across_hashes(verdict);
    match_lone_processes(verdict);
    EACH(each, verdict->rows) {
        struct row *row = *each;
        TRY(check_repeats(verdict, row));
        row->presence = !row->repeats[HEAD] ? REMOVED : row->repeats[BASE] ? MATCHED : ADDED;
    }
    mark_tools(verdict);
    tests_choose_windows(verdict);
    return check_presence(verdict, base_is_red);
}
