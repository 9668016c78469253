/* GoogleTest. A test's window covers its fixture's constructor, SetUp, TearDown and destructor. Names and
 * outcomes come from TestEventRepeater, whose virtual functions pass every event on to the listeners. */
#include "process/startup.h"
#include "process/test_role.h"
#include "suites/framework.h"
#include "suites/outside.h"
#include "windows/all_threads.h"

#include <string.h>

/* TestPartResult::Type, which is the first member of a TestPartResult. */
enum { PART_SUCCESS, PART_SKIP = 3 };

static enum test_state outcome;
static uintptr_t count_address;

/* OnTestIterationStart(unit_test, iteration) */
static bool announce_tests(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call;
    if (count_address)
        test_announce((uint64_t)((int (*)(uintptr_t))count_address)(arguments[1]));
    return false;
}

static bool starting_suite(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    outside_begin_group();
    return false;
}

/* A TestSuite has its name after its vtable pointer. */
static bool ending_suite(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call;
    outside_end_group(framework_string(arguments[1] + sizeof(void *), NULL));
    return false;
}

/* A TestInfo starts with two strings: the names of its suite and of the test. */
static bool starting_test(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call;
    static char name[TEST_NAME_SIZE];
    size_t size;
    name[0] = '\0';
    text_append(name, sizeof name, framework_string(arguments[1], &size));
    text_append(name, sizeof name, ".");
    text_append(name, sizeof name, framework_string(arguments[1] + size, NULL));
    outcome = TEST_PASSED;
    test_start(name, NULL);
    return false;
}

static bool note_result(struct hooked_call *call, const uintptr_t *arguments)
{
    const int type = *(const int *)arguments[1];
    if (type != PART_SUCCESS && outcome != TEST_FAILED)
        outcome = type == PART_SKIP ? TEST_SKIPPED : TEST_FAILED;
    return framework_pause(call, arguments);
}

static void test_ended(struct hooked_call *call, const uintptr_t *result)
{
    (void)call, (void)result;
    test_finish(outcome);
}

/* The constructor of the base class copies the flags, and so the filter. The window lies just inside it. A
 * test may construct another Test, which nests. */
static void base_constructed(struct hooked_call *call, const uintptr_t *result)
{
    (void)call, (void)result;
    if (test_is_running())
        test_enter();
}

static bool destroying_base(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    test_leave(1);
    return false;
}

/* A fixture whose constructor threw or was inlined leaves the window as it was. */
static bool close_before_end(struct hooked_call *call, const uintptr_t *arguments)
{
    while (test_is_running() && test_is_entered())
        destroying_base(call, arguments);
    return true;
}

static bool formatting_location(struct hooked_call *call, const uintptr_t *arguments)
{
    const struct thread *thread = current_thread();
    call->data[1] = thread ? (uintptr_t)counters_net(thread->paused) : 0;
    return framework_pause(call, arguments);
}

/* The caller frees the text, so its bytes move out of the pause, or else the test's net would follow them. */
static void location_formatted(struct hooked_call *call, const uintptr_t *result)
{
    struct thread *thread = current_thread();
    const size_t size = (uintptr_t)counters_net(thread->paused) - call->data[1];
    framework_resume(call, result);
    thread->paused->freed += (calls_and_bytes){size, 0};
    counters_add_refill(thread->current, size);
}

/* In the style "threadsafe", a death test copies the command line and runs the executable again. */
static bool starting_death_test(struct hooked_call *call, const uintptr_t *arguments)
{
    all_threads_paused_by_shim = current_thread();
    return framework_pause(call, arguments);
}

/* That child repeats the suite's start-up, so it counts only from here, where its statement begins. */
static void death_test_started(struct hooked_call *call, const uintptr_t *result)
{
    framework_resume(call, result);
    all_threads_paused_by_shim = NULL;
    if (test_role == TEST_ROLE_DESCENDANT)
        outside_start(true, false);
}

#define REPEATER "_ZN7testing8internal17TestEventRepeater"

static const struct framework_hook hooks[] = {
    {REPEATER "11OnTestStartE", .enter = starting_test},
    {REPEATER "16OnTestPartResultE", note_result, .leave = framework_resume},
    {REPEATER "9OnTestEndE", close_before_end, .leave = test_ended},
    {REPEATER "20OnTestIterationStartE", .enter = announce_tests},
    {REPEATER "16OnTestSuiteStartE", .enter = starting_suite},
    {REPEATER "14OnTestSuiteEndE", .enter = ending_suite},
    {"_ZNK7testing8UnitTest17test_to_run_countEv", .address = &count_address},
    {"_ZN7testing4TestC2Ev", .leave = base_constructed},
    {"_ZN7testing4Test3RunEv", framework_enter_body, .leave = framework_leave_body},
    {"_ZN7testing4TestD2Ev", .enter = destroying_base},
    {"_ZN7testing8internal13ExecDeathTest10AssumeRoleEv", starting_death_test, .leave = death_test_started},
    /* A death test reads /proc/PID/stat, which allocates more for a longer pid. */
    {"_ZN7testing8internal14GetThreadCountEv", framework_pause, .leave = framework_resume},
    /* These write a line's number as text, which gets longer when tests are added above it. */
    {"_ZN7testing8internal15LogWithLocation", framework_pause, .leave = framework_resume},
    {"_ZN7testing8internal18FormatFileLocation", formatting_location, .leave = location_formatted},
    /* This copies each parameter once for each test that takes it. */
    {"_ZN7testing8internal12UnitTestImpl19PostFlagParsingInitEv", framework_pause, .leave = framework_resume},
    FRAMEWORK_NOTE_LIBCXX("_ZN7testing8UnitTest"),
    {0},
};

/* A filter has no escapes, so a character with a meaning there is matched by a wildcard. */
static size_t select_test(const char **arguments, size_t count, const char *const *tests)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!strstr(arguments[i], "gtest_total_shards") && !strstr(arguments[i], "gtest_shard_index"))
            arguments[kept++] = arguments[i];
    arguments[kept] = framework_filter("--gtest_filter=", tests, ':', "", "*:-", '?');
    return kept + 1;
}

const struct framework framework_googletest = {
    .name = "GoogleTest",
    .marker = "All tests in the same test ",
    .library = "libgtest",
    .hooks = hooks,
    /* The last two are functions that TEST_P and INSTANTIATE_TEST_SUITE_P define. */
    .own_functions = (const char *const[]){"_Z*N7testing", "_ZNK7testing", "_Z*13AddToRegistryEv",
                                           "_Z*_EvalGenerat", NULL},
    .select = select_test,
    .shard_options = {"--gtest_shard_index", "--gtest_total_shards"},
    .shard_variables = {"GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS"},
};
