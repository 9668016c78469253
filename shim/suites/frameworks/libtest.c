/* Rust's built-in test harness. Its types have no fixed layout, so the names come from its listing: on one
 * thread, it runs the tests in the order in which it lists them. */
#include "process/startup.h"
#include "runtime/lock.h"
#include "suites/framework.h"
#include "suites/outside.h"
#include "windows/all_threads.h"
#include "windows/one_thread.h"

#include <string.h>
#include <sys/prctl.h>

/* What is left of the listing, and of that of the ignored tests. Each line is "NAME: test". */
static const char *listed = "", *ignored = "";

static struct thread *main_thread;
static bool is_followed;

/* Copies the next name in a listing, and returns what follows its line, or NULL at the end. */
static const char *read_name(const char *listing, char name[static TEST_NAME_SIZE])
{
    for (const char *end; (end = strchr(listing, '\n')); listing = end + 1) {
        const char *kind = memrchr(listing, ':', (size_t)(end - listing));
        if (kind && (strncmp(kind, ": test\n", 7) == 0 || strncmp(kind, ": bench", 7) == 0)) {
            name[0] = '\0';
            strncat(name, listing,
                    kind - listing < TEST_NAME_SIZE ? (size_t)(kind - listing) : TEST_NAME_SIZE - 1);
            return end + 1;
        }
    }
    return NULL;
}

static bool next_test(char name[static TEST_NAME_SIZE])
{
    static char next_ignored[TEST_NAME_SIZE];
    for (const char *rest; (rest = read_name(listed, name));) {
        listed = rest;
        if (!(rest = read_name(ignored, next_ignored)) || strcmp(name, next_ignored) != 0)
            return true;
        ignored = rest;
    }
    return false;
}

/* The harness names a test's thread after the test, and the kernel keeps the start of that. Before Rust 1.67,
 * a single thread of tests is the main thread. */
static bool is_this_test(const char *name)
{
    char thread_name[THREAD_NAME_SIZE] = "";
    return current_thread() == main_thread || SYS(prctl, PR_GET_NAME, thread_name) != 0 ||
           strncmp(name, thread_name, sizeof thread_name - 1) == 0;
}

static bool enter_test(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    static char name[TEST_NAME_SIZE];
    if (test_is_entered() || !main_thread)
        return false;
    const bool is_known = next_test(name) && is_this_test(name);
    test_start(is_known ? name : "*", NULL);
    if (!is_known) {
        test_finish(TEST_UNSEEN);
        return false;
    }
    if (current_thread() == main_thread)
        one_thread_resume(main_thread);
    test_enter();
    return true;
}

static void leave_test(struct hooked_call *call, const uintptr_t *result)
{
    (void)call;
    test_finish(result ? TEST_RETURNED : TEST_ABANDONED);
    if (current_thread() == main_thread)
        one_thread_pause(main_thread);
}

/* Before Rust 1.67 the function around the body is too short to hook. There, the test is the part of its
 * caller that comes before calc_result. */
static bool enter_test_on_main_thread(struct hooked_call *call, const uintptr_t *arguments)
{
    if (main_thread && current_thread() == main_thread)
        enter_test(call, arguments);
    return false;
}

static bool calculating_result(struct hooked_call *call, const uintptr_t *arguments)
{
    if (test_is_running())
        leave_test(call, arguments);
    call->data[1] = arguments[WRAPPER_RESULT_ADDRESS];
    return true;
}

/* This knows of should_panic, and of a test that returns an error. TestResult::TrOk is the first variant: its
 * tag is 0, or since Rust 1.76 the first value that a String's capacity cannot have. Should that change
 * again, the exit status still corrects "abandoned". */
static void result_calculated(struct hooked_call *call, const uintptr_t *result)
{
    if (result && !test_is_running())
        test_finish(*(const uint64_t *)call->data[1] << 1 == 0 ? TEST_RETURNED : TEST_ABANDONED);
}

static void end_outside(void *thread)
{
    outside_end(thread);
}

/* From here on, the main thread works only for the harness. It starts to wait for a test's result before or
 * after the test begins, and allocates to do so. */
static bool enter_main(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    if (!is_followed)
        return false;
    struct thread *thread = current_thread();
    lock_run(end_outside, thread);
    if (thread)
        one_thread_pause(thread);
    all_threads_paused_by_shim = thread;
    main_thread = framework_option("--bench") ? NULL : thread;
    return false;
}

static const struct framework_hook hooks[] = {
    /* test::__rust_begin_short_backtrace, in the older mangling and in the newer. */
    {"_ZN4test28__rust_begin_short_backtrace", enter_test, .leave = leave_test},
    {"_RINvC*_4test28___rust_begin_short_backtrace", enter_test, .leave = leave_test},
    {"_*4test11test_result11calc_result", calculating_result, .leave = result_calculated},
    {"_ZN4test19run_test_in_process", .enter = enter_test_on_main_thread},
    {"main$", .enter = enter_main},
    {0},
};

/* allocdiff sets RUST_TEST_THREADS=1, which an option would override. */
static void prepare(void)
{
    is_followed = true;
    char *threads = framework_option("--test-threads");
    if (threads && *threads)
        memcpy(threads, "1", sizeof "1");
    if (framework_option("--list") || framework_option("--help") || framework_option("-h"))
        return;
    listed = alone_ask("--list", NULL);
    if (*listed && !framework_option("--ignored") && !framework_option("--include-ignored"))
        ignored = alone_ask("--list", "--ignored");
    static char name[TEST_NAME_SIZE];
    const char *const whole[] = {listed, ignored};
    uint64_t count = 0;
    while (next_test(name))
        count++;
    listed = whole[0];
    ignored = whole[1];
    test_announce(count);
}

static size_t select_test(const char **arguments, size_t count, const char *const *tests)
{
    count = 1;
    arguments[count++] = "--include-ignored";
    arguments[count++] = "--exact";
    while (*tests)
        arguments[count++] = *tests++;
    return count;
}

const struct framework framework_libtest = {
    .name = "libtest",
    .marker = "RUST_TEST_THREADS is `",
    .hooks = hooks,
    .prepare = prepare,
    .select = select_test,
};
