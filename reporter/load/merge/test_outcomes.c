/* Some frameworks say whether a test passed. For the others, and for globs, the shim sees only whether the
 * test returned, and the exit status of its executable says whether that matters. */
#include "load/merge/test_outcomes.h"

#include "base/text.h"
#include "load/merge/processes.h"

/* The status with which a test program tells automake and meson that it was skipped. */
enum { STATUS_SKIPPED = 77 };

static const char way_out[] = "fix it, or leave it out with the framework's filter";

static bool has_word(const strings *words, const char *suffix, const char *next)
{
    EACH(word, *words)
        if (text_ends(*word, suffix) && word + 1 < words->at + words->count && text_same(word[1], next))
            return true;
    return false;
}

static const struct image *runner_of(struct outcome_finder *finder, const struct suite *suite)
{
    if (!finder->by_pid.table)
        EACH(image, finder->dump->images)
            *map_pair_slot(&finder->by_pid, (uint64_t)(*image)->pid, 0) = *image;
    return map_pair_get(&finder->by_pid, (uint64_t)suite->runner, 0);
}

/* ctest, meson and automake can be told that a test is to fail, or which status means that it was skipped.
 * Any other program may have ignored the failure by accident. */
static bool runner_expects_failure(struct outcome_finder *finder, const struct suite *suite)
{
    const struct image *runner = runner_of(finder, suite);
    if (!runner || runner->ending.kind != END_EXIT || runner->ending.number != 0)
        return false;
    const strings *command = &runner->conditions->command;
    return text_same(runner->name, "ctest") || has_word(command, "/meson", "test") ||
           has_word(command, "/meson.py", "test") || has_word(command, "--expect-failure", "yes");
}

static struct test_outcome failure(struct outcome_finder *finder, const struct suite *suite,
                                   struct ending ending, const char *problem)
{
    const bool is_skip = ending.kind == END_EXIT && ending.number == STATUS_SKIPPED;
    return is_skip || runner_expects_failure(finder, suite) ? (struct test_outcome){OUTCOME_LEFT_OUT, NULL}
                                                            : (struct test_outcome){OUTCOME_FAILED, problem};
}

bool outcome_is_failure(const struct image *image)
{
    return image->ending.kind != END_EXEC && (image->ending.kind != END_EXIT || image->ending.number != 0);
}

static const char *how_it_ended(const struct image *image)
{
    return text_format("%s %s", image->name,
                       image->ending.kind == END_NONE ? "crashed or was killed" : ending_text(image->ending));
}

/* A test whose process ended in the middle of it. */
static const char *unfinished_text(const struct image *image)
{
    const struct ending ending = image->ending;
    if (ending.kind == END_EXIT)
        return text_format("the test failed, and %s; %s", how_it_ended(image), way_out);
    if (ending.kind == END_SIGNAL && !ending_is_stop(ending))
        return text_format("the test crashed: its process %s; %s", ending_text(ending), way_out);
    return "the test never finished: it hung and was stopped, or it was killed; fix it, allow it more time, "
           "or "
           "leave it out with the framework's filter";
}

static const char *failed_text(const struct test_result *result)
{
    if (result->state == TEST_FAILED_ALONE)
        return "the test fails when it runs alone, but passes after the others; record the run again";
    if (result->ending.kind == END_NONE)
        return text_format("the test failed; %s", way_out);
    return text_format("the test %s: its process %s; %s",
                       result->ending.kind == END_SIGNAL ? "crashed" : "failed", ending_text(result->ending),
                       way_out);
}

static const char *unmeasured_text(const struct test_result *result)
{
    if (result->state == TEST_NOT_ALONE)
        return "other tests ran in its process, which was to be its own; record the run again";
    if (result->state == TEST_DUPLICATE)
        return "two tests have this name, and the dump does not tell them apart; record the run again";
    return text_format("the test's body could not be watched, because %s; see countalloc(7), or --exclude it",
                       result->detail
                           ? result->detail
                           : "none of the framework's functions that run it was called as expected, "
                             "and the compiler may have inlined them");
}

struct test_outcome outcome_of_test(struct outcome_finder *finder, const struct image *start,
                                    const struct test_result *result)
{
    const struct suite *suite = start->suite;
    /* Criterion starts its executable again for each test, and only the first process's status shows a
     * failure. */
    const struct image *runner = result->state == TEST_ABANDONED ? runner_of(finder, suite) : NULL;
    if (runner && runner->suite && text_same(runner->suite->prefix, suite->prefix) &&
        !outcome_is_failure(start))
        start = runner;
    const bool has_failed = start->is_handed_over ? result->state == TEST_RUNNING : outcome_is_failure(start);
    switch (result->state) {
    case TEST_SKIPPED:
        return (struct test_outcome){OUTCOME_LEFT_OUT, NULL};
    case TEST_FAILED:
    case TEST_FAILED_ALONE:
        return failure(finder, suite, start->is_handed_over ? result->ending : start->ending,
                       failed_text(result));
    case TEST_RUNNING:
        if (has_failed)
            return failure(finder, suite, start->ending,
                           unfinished_text(start->is_handed_over ? &(struct image){0} : result->image));
        break;
    case TEST_ABANDONED:
    case TEST_RETURNED:
        /* A lone test function, such as main, may fail by what it returns. */
        if (has_failed &&
            (result->state == TEST_ABANDONED || (suite->state == SUITE_HOOKED && suite->tests.count == 1)))
            return failure(finder, suite, start->ending,
                           text_format("the test %s, and %s; %s",
                                       result->state == TEST_ABANDONED && suite->state == SUITE_HOOKED
                                           ? "was cut short"
                                           : "failed",
                                       how_it_ended(start), way_out));
        break;
    case TEST_PASSED:
        break;
    default:
        return (struct test_outcome){OUTCOME_UNMEASURED, unmeasured_text(result)};
    }
    return (struct test_outcome){OUTCOME_PASSED, NULL};
}

struct test_outcome outcome_of_start(struct outcome_finder *finder, const struct image *start,
                                     bool is_explained)
{
    const struct suite *suite = start->suite;
    if (start->is_handed_over || !outcome_is_failure(start))
        return (struct test_outcome){OUTCOME_PASSED, NULL};
    /* A process that ended in a test has not done the rest of its own work. */
    const bool was_cut_short =
        suite->tests.count > 0 &&
        (start->ending.kind != END_EXIT || suite->tests.at[suite->tests.count - 1].state == TEST_RUNNING);
    if (is_explained)
        return (struct test_outcome){was_cut_short || failure(finder, suite, start->ending, NULL).kind ==
                                                          OUTCOME_LEFT_OUT
                                         ? OUTCOME_LEFT_OUT
                                         : OUTCOME_PASSED,
                                     NULL};
    if (suite->tests.count > 0)
        return failure(
            finder, suite, start->ending,
            text_format("a test failed: %s; its output says which one to fix", how_it_ended(start)));
    /* A script may well test that a program refuses bad input. Then the command as a whole succeeds. */
    const bool is_skip = start->ending.kind == END_EXIT && start->ending.number == STATUS_SKIPPED;
    if (!is_skip &&
        (ending_status(processes_first_ending(finder->dump)) == 0 || ending_is_stop(start->ending)))
        return (struct test_outcome){OUTCOME_PASSED, NULL};
    return failure(
        finder, suite, start->ending,
        text_format("the test failed: %s; fix it, or leave it out of the run", how_it_ended(start)));
}

const char *outcome_suite_problem(const struct suite *suite)
{
    switch (suite->state) {
    case SUITE_NO_SYMBOLS:
        return suite->detail
                   ? text_format("the tests of %s could not be watched, because %s; see countalloc(7)",
                                 suite->path, suite->detail)
                   : text_format(
                         "%s has %s tests, but is stripped of the symbols that show where they begin; link "
                         "it without -s, do not strip it, and for cargo set strip = false",
                         suite->path, suite->framework);
    case SUITE_NOT_HANDED_OVER:
    case SUITE_UNLISTED:
    case SUITE_TOO_LARGE:
        return text_format("the tests of %s could not be run one by one; record the run again", suite->path);
    default:
        return NULL;
    }
}
