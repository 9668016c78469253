/* Boost.Test. A test's window covers its fixture. Names and failures come from the results collector, which
 * observes every test unit. */
#include "runtime/tls.h"
#include "suites/framework.h"

enum { UNIT_IS_CASE = 1, ASSERTION_FAILED = 0 };

/* Has room for any std::string. Like one, it is returned in memory. */
struct string {
    uintptr_t words[4];
};

static uintptr_t full_name_address;
static bool has_failed;

/* A test_unit starts with its type. Its full name starts with that of its outermost suite but the master. The
 * string is allocated uncounted, and is never freed: the program's own operator delete may be hidden. */
static bool unit_starting(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call;
    if (*(const int *)arguments[1] != UNIT_IS_CASE || !full_name_address)
        return false;
    const struct mode_saved saved = mode_enter(MODE_NESTED);
    const struct string name = ((struct string(*)(uintptr_t))full_name_address)(arguments[1]);
    mode_leave(saved);
    has_failed = false;
    test_start(framework_string((uintptr_t)&name, NULL), NULL);
    return false;
}

static bool note_assertion(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call;
    has_failed |= (int)arguments[1] == ASSERTION_FAILED;
    return false;
}

/* The monitor returns 0 unless the test threw, crashed or timed out. */
static void leave_monitor(struct hooked_call *call, const uintptr_t *result)
{
    has_failed |= !result || (int)result[0] != 0;
    framework_leave_body(call, result);
}

/* A decorator may expect the failures, so the exit status has the last word. */
static bool unit_finishing(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    if (test_is_running())
        test_finish(has_failed ? TEST_ABANDONED : TEST_RETURNED);
    return false;
}

#define COLLECTOR "_ZN5boost9unit_test19results_collector_t"

static const struct framework_hook hooks[] = {
    {COLLECTOR "15test_unit_startE", .enter = unit_starting},
    {COLLECTOR "16assertion_resultE", .enter = note_assertion},
    {COLLECTOR "16test_unit_finishE", .enter = unit_finishing},
    {"_ZN5boost9unit_test19unit_test_monitor_t21execute_and_translateE", framework_enter_body,
     .leave = leave_monitor},
    /* This keeps its text in a string that grows to the longest so far. */
    {"_ZN5boost9unit_test15unit_test_log_t14set_checkpointE", framework_pause, .leave = framework_resume},
    {"_ZNK5boost9unit_test9test_unit9full_name", .address = &full_name_address},
    FRAMEWORK_NOTE_LIBCXX("_ZN5boost9unit_test9framework"),
    {0},
};

const struct framework framework_boost = {
    .name = "Boost.Test",
    .marker = "BOOST_TEST_CATCH_SYSTEM_ERRORS",
    .library = "libboost_unit_test",
    .hooks = hooks,
    .own_functions =
        (const char *const[]){"_Z*5boost9unit_test", "_Z*5boost7runtime", "_Z*5boost10test_tools", NULL},
};
