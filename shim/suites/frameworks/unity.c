/* Unity. A test's window covers setUp and tearDown. RUN_TEST and the fixture extension pass a test's name to
 * one function. A runner from generate_test_runner.rb does not, so its tests are found by their names. */
#include "base/memory.h"
#include "elf/symbols.h"
#include "runtime/lock.h"
#include "suites/callbacks.h"

#include <string.h>

static enum test_state state;
static bool has_generated_runner;

static bool run_named(struct hooked_call *call, const char *name)
{
    if (test_is_entered())
        return false;
    state = TEST_RETURNED;
    test_start(name, NULL);
    if ((call->is_skipped = test_is_skipped()))
        test_finish(TEST_SKIPPED);
    else
        test_enter();
    return !call->is_skipped;
}

/* UnityDefaultTestRun(function, name, line) */
static bool run_test(struct hooked_call *call, const uintptr_t *arguments)
{
    return run_named(call, (const char *)arguments[1]);
}

/* UnityTestRunner(set_up, function, teardown, printed_name, group, name, file, line) */
static bool run_fixture_test(struct hooked_call *call, const uintptr_t *arguments)
{
    static char name[TEST_NAME_SIZE];
    name[0] = '\0';
    text_append(name, sizeof name, (const char *)arguments[4]);
    text_append(name, sizeof name, ".");
    text_append(name, sizeof name, (const char *)arguments[5]);
    return run_named(call, name);
}

/* A test that a filter passes over is never concluded. */
static void test_was_run(struct hooked_call *call, const uintptr_t *result)
{
    (void)call, (void)result;
    if (test_is_running())
        test_finish(TEST_SKIPPED);
}

static bool conclude(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    if (test_is_running())
        test_finish(state);
    return false;
}

/* An assertion that fails leaves by longjmp. */
static void leave_assertion(struct hooked_call *call, const uintptr_t *result)
{
    (void)call;
    state = result || state == TEST_SKIPPED ? state : TEST_ABANDONED;
}

static bool note_skip(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    state = TEST_SKIPPED;
    return false;
}

static void identify(enum callback_kind kind, uintptr_t function, const void *data, uintptr_t argument)
{
    (void)function, (void)argument;
    if (!test_is_running())
        state = TEST_RETURNED;
    test_name(kind == CALLBACK_TEST ? data : CALLBACK_UNNAMED, NULL);
}

static enum test_state outcome(enum test_state left)
{
    return state == TEST_SKIPPED ? state : left;
}

static void add_if_callback(const struct symbol *symbol, void *unused)
{
    (void)unused;
    static const struct callback_rules rules = {identify, outcome};
    const char *name = symbol->name;
    const bool is_test =
        strncmp(name, "test", 4) == 0 || strncmp(name, "spec", 4) == 0 || strncmp(name, "should", 6) == 0;
    const char *copy = is_test && !strchr(name, '.') ? arena_copy(name, strlen(name)) : NULL;
    if (copy)
        callbacks_add(&rules, CALLBACK_TEST, symbol->address, copy, copy);
    else if (strcmp(name, "setUp") == 0 || strcmp(name, "tearDown") == 0)
        callbacks_add(&rules, name[0] == 's' ? CALLBACK_SET_UP : CALLBACK_TEARDOWN, symbol->address, NULL,
                      NULL);
}

static void find_callbacks(void *unused)
{
    symbols_each(modules_first(), add_if_callback, unused);
}

static void prepare(void)
{
    if (!has_generated_runner)
        return;
    lock_run(find_callbacks, NULL);
    callbacks_hook(NULL, NULL);
}

static const struct framework_hook hooks[] = {
    {"UnityConclude", .enter = conclude},
    {"UnityDefaultTestRun$", run_test, .leave = test_was_run},
    {"UnityTestRunner$", run_fixture_test, .leave = test_was_run},
    {"UnityAssert", .leave = leave_assertion},
    {"UnityFail$", .leave = leave_assertion},
    {"UnityIgnore$", .enter = note_skip},
    {"resetTest$", .is_present = &has_generated_runner},
    {0},
};

const struct framework framework_unity = {
    .name = "Unity",
    .marker = " Ignored ",
    .marker_is_weak = true,
    .library = "libunity.",
    .hooks = hooks,
    .prepare = prepare,
};
