/* Turns the suite and test records into windows. A test that went wrong is a window with a problem. */
#include "load/merge/tests.h"

#include "base/subprocess.h"
#include "base/text.h"
#include "load/merge/processes.h"
#include "load/merge/test_names.h"
#include "load/merge/test_outcomes.h"

#include <string.h>

struct placed_window {
    struct window *window;
    struct test_place place;
};

struct test_merger {
    struct run *run;
    struct map *by_part, *by_name;
    struct outcome_finder finder;
    struct test_namer namer;
    struct map by_key;     /* the windows, by test_names_key */
    struct map with_tests; /* the executables that ran a test, by their address */
    VECTOR(struct placed_window) placed;
};

static struct window *window_at(struct test_merger *merger, const struct suite *suite,
                                const struct test_place *place)
{
    const char *key = test_names_key(place);
    void **slot = map_slot(&merger->by_key, key);
    if (*slot) {
        mem_free((char *)key);
        return *slot;
    }
    *slot = NEW(struct window, .test = NEW(struct test, .plain_name = place->plain_name,
                                           .identity = test_names_identity(place), .suite = suite));
    test_names_add(&merger->namer, place);
    PUSH(merger->placed, (struct placed_window){*slot, *place});
    PUSH(merger->run->windows, *slot);
    merger->run->has_named = merger->run->has_tests = true;
    return *slot;
}

static void add_outcome(struct window *window, struct test_outcome outcome)
{
    window->test->passes += outcome.kind == OUTCOME_PASSED;
    if (outcome.problem && !window->problem) {
        window->problem = outcome.problem;
        window->test->has_failed = outcome.kind == OUTCOME_FAILED;
    }
}

static void add_unseen(struct test_merger *merger, const char *name, const char *problem)
{
    PUSH(merger->run->unseen_tests, (struct failed_request){{name, name, .is_test = true}, problem});
}

/* GoogleTest can repeat a test, and a test function may be called again. In the other frameworks, a name that
 * comes again is another test's. */
static size_t count_occurrence(struct map *seen, const struct suite *suite, const struct test_result *result)
{
    if (suite->state != SUITE_FOLLOWED || text_same(suite->framework, "GoogleTest") ||
        result->state == TEST_SKIPPED)
        return 0;
    void **count =
        map_slot(seen, result->group ? text_format("%s\n%s", result->window, result->group) : result->window);
    *count = (void *)((uintptr_t)*count + 1);
    return (uintptr_t)*count - 1;
}

/* Returns whether any of the tests accounts for a failure of the process. */
static bool add_tests(struct test_merger *merger, const struct image *start,
                      const struct executable *executable)
{
    const struct suite *suite = start->suite;
    struct map seen = {0};
    bool explains_failure = false;
    EACH(result, suite->tests) {
        /* The executable's own window has what such a test allocates. */
        if (result->state == TEST_UNSEEN && result->id == 0 && (start->outside_id || suite->is_alone)) {
            add_unseen(
                merger, result->window,
                text_format("%s has no window of its own, because %s; see countalloc(7), or --exclude it",
                            result->window, result->detail));
            continue;
        }
        const struct test_outcome outcome = outcome_of_test(&merger->finder, start, result);
        const struct test_place place = {result->window, executable, result->group,
                                         count_occurrence(&seen, suite, result)};
        explains_failure |= outcome.kind != OUTCOME_PASSED && result->state != TEST_SKIPPED;
        if (outcome.kind == OUTCOME_LEFT_OUT && result->id > 0)
            continue;
        struct window *window = window_at(merger, suite, &place);
        add_outcome(window, outcome);
        window->test->after += result->after;
        window->test->ended_process |=
            result->state == TEST_RUNNING && result->image == start && outcome_is_failure(start);
        if (result->id > 0)
            *map_pair_slot(merger->by_part, (uintptr_t)result->image, (uint64_t)result->id) = window;
        else
            *map_slot(merger->by_name, result->window) = window;
        if (result->detail && result->state != TEST_UNSEEN && !window->test->output)
            window->test->output = subprocess_last_lines(result->detail);
    }
    map_free(&seen);
    return explains_failure;
}

static bool has_tests(const struct suite *suite)
{
    EACH(result, suite->tests)
        if (result->state != TEST_UNSEEN || result->id > 0)
            return true;
    return false;
}

/* A runner may first start an executable only to list its tests, or to start it again for each. libtest does
 * nothing outside its tests. */
static bool has_own_window(const struct test_merger *merger, const struct suite *suite,
                           const struct executable *executable)
{
    return !suite->is_alone && (has_tests(suite) || !suite->framework ||
                                (!map_pair_get(&merger->with_tests, (uintptr_t)executable, 0) &&
                                 !text_same(suite->framework, "libtest")));
}

static void add_start(struct test_merger *merger, const struct image *start)
{
    const struct suite *suite = start->suite;
    const struct executable *executable = test_names_add_executable(&merger->namer, suite);
    const char *problem = outcome_suite_problem(suite), *all_tests = text_format("%s*", suite->prefix);
    if (problem) {
        add_outcome(window_at(merger, suite, &(struct test_place){all_tests, .executable = executable}),
                    (struct test_outcome){OUTCOME_UNMEASURED, problem});
        return;
    }
    if (suite->state == SUITE_STRIPPED)
        add_unseen(
            merger, all_tests,
            text_format(
                "%s is stripped, so any tests in it were not seen; link it without -s, or --exclude '%s'",
                suite->path, all_tests));
    const struct test_outcome outcome =
        outcome_of_start(&merger->finder, start, add_tests(merger, start, executable));
    if (outcome.kind == OUTCOME_LEFT_OUT || !has_own_window(merger, suite, executable) ||
        (!start->outside_id && !outcome.problem))
        return;
    const char *name = text_copy_part(suite->prefix, strlen(suite->prefix) - 1);
    struct window *window = window_at(merger, suite, &(struct test_place){name, .executable = executable});
    window->test->is_executable = true;
    window->test->failed_starts += outcome_is_failure(start);
    add_outcome(window, outcome);
    if (start->outside_id)
        *map_pair_slot(merger->by_part, (uintptr_t)start, (uint64_t)start->outside_id) = window;
}

/* A child that is forked outside the tests goes on with its parent's work. */
static void add_forked(struct test_merger *merger, const struct image *image)
{
    void *window =
        map_pair_get(merger->by_part, (uintptr_t)image->parent, (uint64_t)image->parent->outside_id);
    if (window && image->outside_id && !image->outside_is_in_test)
        *map_pair_slot(merger->by_part, (uintptr_t)image, (uint64_t)image->outside_id) = window;
}

void tests_add_windows(struct run *run, struct map *by_part, struct map *by_name)
{
    struct test_merger merger = {run, by_part, .by_name = by_name};
    bool has_doc_tests = false;
    EACH(image, run->images) {
        const struct suite *suite = (*image)->suite;
        const struct executable *executable = suite ? test_names_add_executable(&merger.namer, suite) : NULL;
        if (suite && has_tests(suite))
            *map_pair_slot(&merger.with_tests, (uintptr_t)executable, 0) = &merger;
        has_doc_tests |= (*image)->is_tool && text_same((*image)->name, "rust_out");
    }
    EACH(dump, run->dumps) {
        merger.finder = (struct outcome_finder){.dump = *dump};
        EACH(image, (*dump)->images)
            if ((*image)->suite)
                add_start(&merger, *image);
            else if ((*image)->parent)
                add_forked(&merger, *image);
        map_free(&merger.finder.by_pid);
    }
    EACH(each, merger.placed) {
        const char *name = each->window->test->window = test_names_window(&merger.namer, &each->place);
        each->window->name = (struct name){name, name, .is_test = true};
    }
    if (has_doc_tests)
        PUSH(run->notes, "Rust's doc tests ran, but are not judged");
    test_names_free(&merger.namer);
    map_free(&merger.by_key);
    map_free(&merger.with_tests);
    mem_free(merger.placed.at);
}

/* Each run of a test is one op, and so is each start of an executable. But a test function's calls and a
 * benchmark's iterations are counted by the shim. */
static void settle_ops(struct window *window)
{
    const struct test *test = window->test;
    const bool is_counted = !test->is_executable && (test->suite->state == SUITE_HOOKED ||
                                                     text_same(test->suite->framework, "Google Benchmark"));
    if (!is_counted || window->figures.ops == 0)
        window->figures.ops = test->passes;
}

void tests_finish_windows(struct run *run)
{
    uint32_t kept = 0;
    EACH(each, run->windows) {
        struct window *window = *each;
        const struct test *test = window->test;
        /* A process that is killed loses its figures. A framework may mean a test's child to be killed. */
        if (test && !window->problem && (test->passes == 0 || window->parts.count == 0)) {
            if (test->passes > 0 && test->suite->state == SUITE_LISTED)
                window->problem = "the test passed, but its process left no figures; let it exit normally";
            else
                continue;
        }
        if (test)
            settle_ops(window);
        run->windows.at[kept++] = window;
    }
    run->windows.count = kept;
}

static const char *why_none(const struct suite *suite)
{
    const bool is_unhooked = suite->tests.count > 0 && !has_tests(suite);
    if (suite->state == SUITE_STRIPPED || (is_unhooked && suite->is_stripped))
        return text_format("%s is stripped; link it without -s, and do not strip it", suite->path);
    if (is_unhooked)
        return text_format(
            "no test of %s could be hooked%s%s; --exclude it, or name other functions with --tests=GLOB",
            suite->path, suite->detail ? ", because " : "", suite->detail ? suite->detail : "");
    if (suite->framework && suite->state != SUITE_HOOKED)
        return text_format("%s ran no test, or only ones that are ignored or skipped; check the filter",
                           suite->path);
    if (suite->state == SUITE_HOOKED)
        return text_format(
            "%s called none of the functions that match; check the glob, and that they are not inlined",
            suite->path);
    return text_format("no function of %s matches; check the glob", suite->path);
}

struct error *tests_check_found(const struct run *run, bool has_globs)
{
    EACH(window, run->windows) {
        const struct test *test = (*window)->test;
        if (test && (!test->is_executable || (!has_globs && (!test->suite->framework || test->has_failed))))
            return NULL;
    }
    const struct suite *likely = NULL;
    EACH(image, run->images)
        if ((*image)->suite && (!likely || (*image)->suite->state < likely->state))
            likely = (*image)->suite;
    const struct ending ending = processes_first_ending(run->dumps.at[0]);
    const char *failure =
        ending_status(ending) != 0 ? text_format(", and the command %s", ending_text(ending)) : "";
    return error_new(
        "%s: no test was found%s: %s", run->path, failure,
        likely ? why_none(likely)
               : "it ran only tools and the system's programs; check the command, and that the tests "
                 "are built");
}
