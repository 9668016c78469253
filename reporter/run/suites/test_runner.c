/* Lists an executable's tests, runs them one by one, and adds what became of each to the dump. */
#include "run/suites/test_runner.h"

#include "base/json.h"
#include "base/message.h"
#include "base/text.h"
#include "run/record/append.h"
#include "run/suites/executable.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { STATUS_BROKEN = 2 };

struct test_runner {
    struct executable executable;
    struct map selection; /* the windows of the tests that are being repeated; without a table, all run */
    strings tests;
    bool is_listed;       /* the tests come from a listing, and not from the arguments */
    struct map twins;     /* for each test's identity, the last of `tests` that has it */
    struct ending ending; /* of the first test that failed */
    enum { WHOLE_UNKNOWN, WHOLE_PASSES, WHOLE_FAILS } whole;
};

static struct error *write_suite(const struct test_runner *self, enum suite_state state, size_t tests)
{
    return append_record(self->executable.dump,
                         json_pack("{ss ss ss sI}", "type", "suite", "image", self->executable.image, "state",
                                   suite_state_names[state], "tests", (json_int_t)tests));
}

static struct error *write_test(const struct test_runner *self, const struct test_result *result)
{
    json_t *record = json_pack("{ss ss ss so}", "type", "test", "image", self->executable.image, "state",
                               test_state_names[result->state], "window", json_text(result->window));
    if (result->ending.kind != END_NONE)
        json_object_set_new(record, result->ending.kind == END_SIGNAL ? "signal" : "exit",
                            json_integer(result->ending.number));
    if (result->detail)
        json_object_set_new(record, "detail", json_text(result->detail));
    return append_record(self->executable.dump, record);
}

static const char *window_name(const struct test_runner *self, const char *test)
{
    return text_cut(text_utf8(text_format("%s%s", self->executable.prefix, test)), TEST_NAME_SIZE - 16);
}

static bool is_selected(const struct test_runner *self, const char *test)
{
    return !self->selection.table || map_get(&self->selection, window_name(self, test));
}

/* Two tests with the same identity cannot be run or reported apart. */
static const char *identity_of(const struct test_runner *self, const char *test)
{
    char *identity = text_copy(window_name(self, test));
    for (char *at = identity; self->executable.framework->ignores_case && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return identity;
}

/* A program that cannot list tests is taken to have none. Catch2 2 exits with their number. */
static struct error *list_tests(struct test_runner *self, bool *is_too_large)
{
    const struct framework *framework = self->executable.framework;
    const struct invocation *invocation = &self->executable.invocation;
    const char *text = framework->only_test ? framework->only_test(invocation) : NULL;
    if (text) {
        PUSH(self->tests, text);
        return NULL;
    }
    self->is_listed = true;
    const strings words = framework->listing_arguments(invocation);
    struct ending ending;
    TRY(executable_ask(&self->executable, &words, &ending, &text));
    *is_too_large = strlen(text) > (size_t)SUITE_LISTING_LIMIT_MB << 20;
    if (ending.kind == END_EXIT && !*is_too_large)
        self->tests = framework->parse_listing(invocation, text);
    *is_too_large |= self->tests.count > SUITE_TEST_LIMIT;
    return subprocess_check_stop();
}

/* Whether the executable passes as it was invoked. It is run for this once at most. */
static struct error *find_whole_result(struct test_runner *self)
{
    if (self->whole != WHOLE_UNKNOWN || self->tests.count == 1 || self->selection.table)
        return NULL;
    struct ending ending;
    const char *output;
    TRY(executable_ask(&self->executable, &self->executable.words, &ending, &output));
    mem_free((char *)output);
    self->whole = ending_status(ending) == 0 ? WHOLE_PASSES : WHOLE_FAILS;
    return NULL;
}

static enum test_state state_of_passed(const struct test_runner *self, const struct test_process *process)
{
    const struct framework *framework = self->executable.framework;
    const bool says_skipped = framework->skip_mark && strstr(process->output, framework->skip_mark);
    /* A framework that marks its skips has no excuse for a test that it listed and then did not run. */
    const bool may_be_ignored = framework->lists_ignored && (!framework->skip_mark || !self->is_listed);
    if (process->bodies == 0)
        return (says_skipped || may_be_ignored) && !self->executable.plan->failure[0] ? TEST_SKIPPED
                                                                                      : TEST_UNSEEN;
    if (framework->ran_others && framework->ran_others(&self->executable.invocation, process->bodies))
        return TEST_NOT_ALONE;
    return says_skipped ? TEST_SKIPPED : TEST_PASSED;
}

static struct error *run_test(struct test_runner *self, size_t index, enum test_state *state)
{
    const struct executable *executable = &self->executable;
    struct test_result result = {window_name(self, self->tests.at[index]), .state = TEST_RUNNING};
    TRY(write_test(self, &result));
    const strings words = executable->framework->test_arguments(&executable->invocation, &self->tests, index);
    struct test_process process;
    TRY(executable_run_test(executable, &words, result.window, &process));
    if (subprocess_stop_signal()) {
        result.detail = process.output;
    } else if (ending_status(process.ending) == 0) {
        result.state = state_of_passed(self, &process);
        result.detail =
            result.state == TEST_UNSEEN && executable->plan->failure[0] ? executable->plan->failure : NULL;
    } else {
        result = (struct test_result){result.window, process.output, process.ending, TEST_FAILED};
        self->ending = ending_status(self->ending) != 0 ? self->ending : process.ending;
        TRY(find_whole_result(self));
        result.state = self->whole == WHOLE_PASSES ? TEST_FAILED_ALONE : TEST_FAILED;
    }
    *state = result.state;
    return write_test(self, &result);
}

static struct error *run_tests(struct test_runner *self)
{
    size_t selected = 0;
    EACH(test, self->tests) {
        *map_slot(&self->twins, identity_of(self, *test)) = test;
        selected += is_selected(self, *test);
    }
    TRY(write_suite(self, SUITE_LISTED, selected));
    enum test_state state = TEST_PASSED;
    /* If one process ran the whole suite, each of the others would too. */
    for (size_t i = 0; i < self->tests.count && state != TEST_NOT_ALONE && !subprocess_stop_signal(); i++) {
        const char **test = &self->tests.at[i];
        struct arena scratch = {0};
        USE_ARENA(&scratch);
        if (is_selected(self, *test)) {
            TRY(run_test(self, i, &state));
            if (map_get(&self->twins, identity_of(self, *test)) != test)
                TRY(write_test(self,
                               &(struct test_result){window_name(self, *test), .state = TEST_DUPLICATE}));
        }
        arena_clear(&scratch);
    }
    return NULL;
}

/* The program may only be linked with a framework, or its filter may match nothing. It runs as it was
 * invoked, and it is a problem only if a test's body runs then. */
static struct error *run_without_tests(struct test_runner *self)
{
    struct test_process process;
    TRY(executable_run_whole(&self->executable, &process));
    self->ending = process.ending;
    return write_suite(self, process.bodies > 0 ? SUITE_UNLISTED : SUITE_LISTED, 0);
}

static struct error *run_in_place(struct test_runner *self, int count, char **arguments)
{
    struct executable *executable = &self->executable;
    TRY(executable_open(executable, count, arguments));
    TRY(protocol_read_selection(executable->settings, &self->selection));
    const enum purpose purpose = executable->framework->purpose(&executable->invocation);
    if (purpose == PURPOSE_OTHER_WORK && self->selection.table)
        return NULL;
    if (purpose != PURPOSE_TESTS)
        return executable_resume(executable);
    subprocess_catch_stops();
    bool is_too_large = false;
    TRY(list_tests(self, &is_too_large));
    if (self->tests.count == 0 && !is_too_large)
        return run_without_tests(self);
    if (!is_too_large && executable->plan->hook_count > 0)
        return run_tests(self);
    TRY(write_suite(self, is_too_large ? SUITE_TOO_LARGE : SUITE_NO_SYMBOLS, 0));
    return executable_resume(executable);
}

bool test_runner_is_asked_for(int count, char **arguments)
{
    return count > 0 && text_same(arguments[HAND_OVER_NAME], HAND_OVER_PROGRAM_NAME);
}

int test_runner_run(int count, char **arguments)
{
    struct test_runner self = {.ending.kind = END_EXIT};
    const struct error *error = run_in_place(&self, count, arguments);
    const int fatal = subprocess_stop_signal()         ? subprocess_stop_signal()
                      : self.ending.kind == END_SIGNAL ? (int)self.ending.number
                                                       : 0;
    if (fatal) {
        /* The test has left its own core file, if one was wanted. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(fatal, SIG_DFL);
        raise(fatal);
    }
    if (error)
        message_print("%s", error->message);
    return error ? STATUS_BROKEN : ending_status(self.ending);
}
