/* Check. A test's window covers its checked fixtures. Unless CK_FORK=no, it is in a forked child. */
#include "base/memory.h"
#include "suites/callbacks.h"

/* struct TTest */
struct test_function {
    const char *name;
    uintptr_t function;
    const char *file;
};

/* One call of tcase_add_test or its kin. */
struct registration {
    const struct test_function *test;
    bool is_meant_to_die, is_loop;
};

/* A test function's argument is the index of a loop test. */
static void identify(enum callback_kind kind, uintptr_t function, const void *data, uintptr_t argument)
{
    (void)function;
    const struct registration *registration = data;
    if (kind == CALLBACK_SET_UP) {
        if (!test_is_running())
            test_start(CALLBACK_UNNAMED, NULL);
        return;
    }
    static char name[TEST_NAME_SIZE];
    name[0] = '\0';
    text_append(name, sizeof name, registration->test->name);
    if (registration->is_loop) {
        text_append(name, sizeof name, "/");
        text_append_number(name, sizeof name, (uint32_t)argument, 10, 1);
    }
    test_name(name, base_name(registration->test->file));
    /* The end of the process is then no sign of failure. */
    if (registration->is_meant_to_die) {
        test_enter();
        test_finish(TEST_RETURNED);
    }
}

static const struct callback_rules rules = {.identify = identify};

/* _tcase_add_test(tcase, test, signal, exit_status, loop_start, loop_end) */
static bool add_test(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call;
    const struct test_function *test = (const struct test_function *)arguments[1];
    struct registration *registration = test ? arena_alloc(sizeof *registration) : NULL;
    if (registration) {
        *registration = (struct registration){test, (int)arguments[2] || (int)arguments[3],
                                              (int)arguments[4] != 0 || (int)arguments[5] != 1};
        callbacks_add(&rules, CALLBACK_TEST, test->function, test->name, registration);
    }
    return false;
}

static bool add_fixture(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call;
    callbacks_add(&rules, CALLBACK_SET_UP, arguments[1], NULL, NULL);
    callbacks_add(&rules, CALLBACK_TEARDOWN, arguments[2], NULL, NULL);
    return false;
}

static const struct framework_hook hooks[] = {
    {"_tcase_add_test$", .enter = add_test},
    {"tcase_add_checked_fixture$", .enter = add_fixture},
    {"srunner_run", .enter = callbacks_hook},
    /* Each assertion that holds sends its file's name to the parent. */
    {"_mark_point$", framework_pause, .leave = framework_resume},
    {0},
};

/* Check is usually linked statically, and a project may have functions with the names of its helpers. */
const struct framework framework_check = {
    .name = "Check",
    .marker = "CK_RUN_SUITE",
    .library = "libcheck.",
    .hooks = hooks,
    .own_functions =
        (const char *const[]){"srunner_", "tcase_", "_tcase_", "check_list_", "suite_create$",
                              "suite_add_tcase$", "setup_messaging$", "setup_pipe$", "teardown_pipe$",
                              "teardown_messaging$", "receive_test_result$", NULL},
    .helpers = (const char *const[]){"emalloc$",       "erealloc$",   "ck_strdup",   "tr_",
                                     "pack$",          "pack_",       "ppack$",      "punpack$",
                                     "upack",          "rcvmsg_",     "send_*_info", "tag_string_to_list$",
                                     "open_tmp_file$", "log_*_end",   "log_*_start", "sr_stat_str$",
                                     "stdout_lfun$",   "lfile_lfun$", "xml_lfun$",   "tap_lfun$",
                                     "subunit_",       NULL},
};
