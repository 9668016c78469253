/* Turns the suite and test records into windows. A test that went wrong is a window with a problem. */
#include "load/merge/tests.h"

#include "base/subprocess.h"
#include "base/text.h"
#include "load/merge/processes.h"

#include <string.h>

/* The status with which a test program tells automake and meson that it was skipped. */
enum { STATUS_SKIPPED = 77 };

struct test_merger {
    struct run *run;
    struct map *by_name;
    const struct dump *dump;
    struct map by_pid; /* the last image of each of the dump's processes, once a failure needs it */
};

size_t test_prefix_length(const char *name)
{
    const char *slash = strchr(name, '/');
    return slash ? (size_t)(slash + 1 - name) : strlen(name);
}

static void refuse(struct window *window, const char *problem)
{
    if (!window->problem)
        window->problem = problem;
}

static struct window *window_for(struct test_merger *merger, const struct suite *suite, const char *name)
{
    void **slot = map_slot(merger->by_name, name);
    if (!*slot) {
        *slot = NEW(struct window, .name = {name, name, .is_test = true},
                    .test = NEW(struct test, name, .suite = suite));
        PUSH(merger->run->windows, *slot);
        merger->run->has_named = merger->run->has_tests = true;
    }
    return *slot;
}

/* Stands for all of an executable's tests, where a problem belongs to no one of them. */
static void refuse_suite(struct test_merger *merger, const struct suite *suite, const char *problem)
{
    refuse(window_for(merger, suite, text_format("%s*", suite->prefix)), problem);
}

static bool has_word(const strings *words, const char *suffix, const char *next)
{
    EACH(word, *words)
        if (text_ends(*word, suffix) &&
            (!next || (word + 1 < words->at + words->count && text_same(word[1], next))))
            return true;
    return false;
}

/* ctest, meson and automake can be told that a test is to fail, or which status means that it was skipped.
 * Any other program may have ignored the failure by accident. */
static bool runner_expects_failure(struct test_merger *merger, const struct suite *suite)
{
    if (!merger->by_pid.table)
        EACH(image, merger->dump->images)
            *map_pair_slot(&merger->by_pid, (uint64_t)(*image)->pid, 0) = *image;
    const struct image *runner = *map_pair_slot(&merger->by_pid, (uint64_t)suite->runner, 0);
    if (!runner || runner->ending.kind != END_EXIT || runner->ending.number != 0)
        return false;
    const strings *command = &runner->conditions->command;
    return text_same(runner->name, "ctest") || has_word(command, "/meson", "test") ||
           has_word(command, "/meson.py", "test") || has_word(command, "--expect-failure", "yes");
}

static bool is_skip(struct ending ending)
{
    return ending.kind == END_EXIT && ending.number == STATUS_SKIPPED;
}

static void add_failure(struct test_merger *merger, const struct suite *suite, struct window *window,
                        struct ending ending, const char *problem)
{
    if (is_skip(ending) || runner_expects_failure(merger, suite))
        window->test->is_left_out = true;
    else
        refuse(window, problem);
}

static const char *failure_text(const struct test_result *result)
{
    if (result->state == TEST_FAILED_ALONE)
        return "the test fails when it runs alone, but passes after the others; make it set up what it "
               "needs, or "
               "leave it out with the framework's filter";
    if (result->ending.kind == END_SIGNAL)
        return text_format(
            "the test crashed: its process %s; fix it, or leave it out with the framework's filter",
            ending_text(result->ending));
    return text_format("the test failed: its process %s; fix it, or leave it out with the framework's filter",
                       ending_text(result->ending));
}

static const char *problem_of(const struct test_result *result)
{
    switch (result->state) {
    case TEST_RUNNING:
        return "the test never finished: it hung and was stopped, or it was killed; fix it, allow it more "
               "time, or "
               "leave it out with the framework's filter";
    case TEST_UNSEEN:
        return text_format("the test's body could not be watched, because %s; build it without link-time "
                           "optimisation, or --exclude it",
                           result->detail ? result->detail : "no function that marks it out was called");
    case TEST_NOT_ALONE:
        return "other tests ran in its process, so the program overrides the framework's filter; let main "
               "pass "
               "the filter on, or name the tests' functions with --tests=GLOB";
    case TEST_DUPLICATE:
        return "two tests have this name, or names that the framework cannot tell apart; rename one, or "
               "--exclude it";
    default:
        return NULL;
    }
}

static void add_listed_test(struct test_merger *merger, const struct suite *suite,
                            const struct test_result *result)
{
    struct window *window = window_for(merger, suite, result->window);
    struct test *test = window->test;
    if (!text_same(test->suite->path, suite->path) && result->state != TEST_SKIPPED && test->passes > 0)
        refuse(window,
               text_format("two tests have this name, in %s and in %s; rename one test or one executable, "
                           "or --exclude it",
                           test->suite->path, suite->path));
    test->passes += result->state == TEST_PASSED;
    test->is_left_out |= result->state == TEST_SKIPPED;
    if (result->state == TEST_FAILED || result->state == TEST_FAILED_ALONE)
        add_failure(merger, suite, window, result->ending, failure_text(result));
    else
        refuse(window, problem_of(result));
    if (result->detail && result->state != TEST_UNSEEN && !test->output)
        test->output = subprocess_last_lines(result->detail);
}

/* Test functions share a process, and only its ending says whether any failed. The likely ones are those that
 * did not return, or else a lone one such as `main`. */
static void add_test_functions(struct test_merger *merger, const struct image *image)
{
    const struct suite *suite = image->suite;
    const struct ending ending = image->ending;
    const bool has_failed = ending.kind != END_EXEC && (ending.kind != END_EXIT || ending.number != 0);
    const char *what = text_format("%s %s", image->name,
                                   ending.kind == END_NONE ? "crashed or was killed" : ending_text(ending));
    bool is_explained = !has_failed;
    EACH(result, suite->tests) {
        struct window *window = window_for(merger, suite, result->window);
        if (result->state == TEST_UNSEEN) {
            refuse(window, problem_of(result));
        } else if (has_failed && (result->state != TEST_RETURNED || suite->tests.count == 1)) {
            is_explained = true;
            add_failure(merger, suite, window, ending,
                        text_format("the test %s, and %s; fix it, or leave it out of the run",
                                    result->state == TEST_RETURNED  ? "failed"
                                    : result->state == TEST_RUNNING ? "never finished"
                                                                    : "was cut short",
                                    what));
        }
    }
    if (!is_explained && suite->tests.count > 0 && !is_skip(ending) && !runner_expects_failure(merger, suite))
        refuse_suite(merger, suite, text_format("a test failed: %s; its output says which one to fix", what));
}

static const char *suite_problem(const struct suite *suite)
{
    switch (suite->state) {
    case SUITE_NOT_HANDED_OVER:
        return text_format(
            "%s could not start allocdiff to run its tests; see that the test's user and sandbox "
            "can run allocdiff",
            suite->path);
    case SUITE_UNLISTED:
        return text_format(
            "%s runs %s tests, but lists none; let its main pass the arguments to the framework, "
            "or name the tests' functions with --tests=GLOB",
            suite->path, suite->framework);
    case SUITE_TOO_LARGE:
        return text_format("%s lists more than the limit of %d tests or %d MB; split it with the framework's "
                           "filter or shards",
                           suite->path, SUITE_TEST_LIMIT, SUITE_LISTING_LIMIT_MB);
    case SUITE_NO_SYMBOLS:
        return text_format(
            "%s has %s tests, but is stripped of the symbols that show where they begin; link it "
            "without -s, do not strip it, and for cargo set strip = false",
            suite->path, suite->framework);
    default:
        return NULL;
    }
}

static void add_suite(struct test_merger *merger, const struct image *image)
{
    const struct suite *suite = image->suite;
    const char *problem = suite_problem(suite);
    if (problem)
        refuse_suite(merger, suite, problem);
    if (suite->state == SUITE_STRIPPED)
        PUSH(merger->run->unseen_tests,
             (struct failed_request){name_parse(text_format("%s*", suite->prefix)),
                                     text_format("%s is stripped, so any tests in it were not seen; link it "
                                                 "without -s, or --exclude '%s*'",
                                                 suite->path, suite->prefix)});
    if (suite->state == SUITE_HOOKED)
        add_test_functions(merger, image);
    else
        EACH(result, suite->tests)
            add_listed_test(merger, suite, result);
}

void tests_add_windows(struct run *run, struct map *by_name)
{
    EACH(dump, run->dumps) {
        struct test_merger merger = {run, by_name, .dump = *dump};
        EACH(image, (*dump)->images)
            if ((*image)->suite)
                add_suite(&merger, *image);
        map_free(&merger.by_pid);
    }
}

/* A test function has no figures if the framework ran it in a child that was meant to crash. */
static bool is_dropped(const struct window *window)
{
    const struct test *test = window->test;
    return test && !window->problem && test->passes == 0 && (test->is_left_out || window->parts.count == 0);
}

void tests_finish_windows(struct run *run)
{
    uint32_t kept = 0;
    EACH(each, run->windows) {
        struct window *window = *each;
        if (window->test && window->test->passes > 0) {
            window->figures.ops = window->test->passes;
            if (window->parts.count == 0)
                refuse(window, "the test passed, but its process left no figures; let it exit normally");
        }
        if (!is_dropped(window))
            run->windows.at[kept++] = window;
    }
    run->windows.count = kept;
}

static const char *why_none(const struct image *image)
{
    const struct suite *suite = image->suite;
    switch (suite->state) {
    case SUITE_LISTED:
        return text_format("%s lists no test, or only ones that are ignored or skipped; check the filter",
                           suite->path);
    case SUITE_HOOKED:
        return text_format(
            "%s called none of the functions that match; check the glob, and that they are not "
            "inlined",
            suite->path);
    case SUITE_STRIPPED:
        return text_format(
            "%s is stripped, so its functions have no names; link it without -s, and do not strip it",
            suite->path);
    default:
        return text_format("%s was only asked for a listing or for help; let it run its tests", suite->path);
    }
}

struct error *tests_check_found(const struct run *run)
{
    EACH(window, run->windows)
        if ((*window)->test)
            return NULL;
    const struct image *likely = NULL;
    EACH(dump, run->dumps)
        EACH(image, (*dump)->images)
            if ((*image)->suite && (!likely || (*image)->suite->state == SUITE_LISTED))
                likely = *image;
    const struct ending ending = processes_first_ending(run->dumps.at[0]);
    const char *failure =
        ending_status(ending) != 0 ? text_format(", and the command %s", ending_text(ending)) : "";
    return error_new(
        "%s: no test was found%s: %s", run->path, failure,
        likely ? why_none(likely)
               : "no program had GoogleTest, Catch2, doctest or Rust tests, or a function that "
                 "matches; check the command, or name the tests' functions, as in --tests='test_*'");
}
