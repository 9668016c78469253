/* cmocka. A test's window covers its own set-up and teardown, but not those of its group. */
#include "suites/callbacks.h"
#include "suites/outside.h"

/* struct CMUnitTest */
struct unit_test {
    const char *name;
    uintptr_t function, set_up, teardown, initial_state;
};

static struct {
    const char *name;
    const struct unit_test *next, *end;
} group;

static bool was_skipped;

/* Several tests may share a function, so the test is the next in the group that has this one. A filter may
 * pass over tests that share a set-up, and the test's own function then corrects the name. */
static void identify(enum callback_kind kind, uintptr_t function, const void *data, uintptr_t argument)
{
    (void)data, (void)argument;
    const struct unit_test *test = group.next;
    while (test < group.end && (kind == CALLBACK_TEST ? test->function : test->set_up) != function)
        test++;
    if (test == group.end)
        return;
    was_skipped = false;
    test_name(test->name, group.name);
    group.next = kind == CALLBACK_TEST ? test + 1 : test;
}

static enum test_state outcome(enum test_state state)
{
    return was_skipped ? TEST_SKIPPED : state;
}

static const struct callback_rules rules = {identify, outcome};

static bool enter_group(struct hooked_call *call, const uintptr_t *arguments)
{
    if (test_is_entered())
        return false;
    group.name = (const char *)arguments[0];
    group.next = (const struct unit_test *)arguments[1];
    group.end = group.next + arguments[2];
    for (const struct unit_test *test = group.next; test < group.end; test++) {
        callbacks_add(&rules, CALLBACK_TEST, test->function, test->name, NULL);
        callbacks_add(&rules, CALLBACK_SET_UP, test->set_up, NULL, NULL);
        callbacks_add(&rules, CALLBACK_TEARDOWN, test->teardown, NULL, NULL);
    }
    callbacks_hook(call, arguments);
    test_announce(arguments[2]);
    outside_begin_group();
    return true;
}

/* A test whose set-up returned an error never reaches its function. */
static void leave_group(struct hooked_call *call, const uintptr_t *result)
{
    (void)call, (void)result;
    group.next = group.end = NULL;
    if (test_is_running())
        test_finish(TEST_SKIPPED);
    outside_end_group(group.name);
}

static bool note_skip(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    was_skipped = true;
    return false;
}

static const struct framework_hook hooks[] = {
    {"_cmocka_run_group_tests$", enter_group, .leave = leave_group},
    {"_skip$", .enter = note_skip},
    {0},
};

const struct framework framework_cmocka = {
    .name = "cmocka",
    .marker = "CMOCKA_MESSAGE_OUTPUT",
    .library = "libcmocka",
    .hooks = hooks,
    .own_functions = (const char *const[]){"cmocka_", "_cmocka_", "cmprintf", NULL},
    .helpers = (const char *const[]){"libc_", "cm_", "list_", "print_", "vprint_", NULL},
};
