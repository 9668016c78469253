/* Gives this process its part in `allocdiff --tests`, before the program's own constructors run. */
#include "dump/checkpoint.h"
#include "dump/image.h"
#include "patch/patch.h"
#include "process/startup.h"
#include "process/test_role.h"
#include "runtime/config.h"
#include "runtime/lock.h"
#include "runtime/next.h"
#include "suites/detection.h"
#include "suites/outside.h"
#include "suites/records.h"
#include "suites/settings.h"
#include "suites/test_functions.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    const struct framework *found;    /* by its marker */
    const struct framework *followed; /* by its hooks */
    size_t function_count;            /* of the functions that match a glob */
    enum symbol_table table;          /* in which those were looked for */
    const char *problem;              /* why nothing can be patched */
    struct symbol exit_registration;
} executable = {.table = SYMBOLS_ALL};

static void search(void *unused)
{
    (void)unused;
    modules_scan();
    executable.found = detection_find();
    executable.function_count = test_functions_find(executable.found, &executable.table);
}

/* The C library keeps the destructors of statics in blocks of 32. Whether a static needs a new block depends
 * on how many the other tests have, so the registration is left out. */
static struct symbol find_exit_registration(void)
{
    Dl_info place;
    const Elf64_Sym *entry = NULL;
    void *function = next_lookup(RTLD_NEXT, "__cxa_atexit");
    if (!function || !dladdr1(function, &place, (void **)&entry, RTLD_DL_SYMENT) || !entry)
        return (struct symbol){0};
    const uintptr_t start = (uintptr_t)function;
    return (struct symbol){"", start, entry->st_size, .section_start = start,
                           .section_end = start + entry->st_size};
}

static uint64_t shard_setting(const struct framework *framework, size_t which)
{
    const char *option = framework->shard_options[which], *variable = framework->shard_variables[which];
    const char *value = option ? framework_option(option) : NULL;
    value = value || !variable ? value : environment_find(config.environment, variable);
    const long long number = value ? strtoll(value, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

static void hook(void *unused)
{
    (void)unused;
    static struct hook pause = {.enter = framework_pause, .leave = framework_resume};
    const struct detection detection =
        executable.function_count == 0 ? detection_hook() : (struct detection){0};
    const struct framework *framework = detection.followed ? detection.followed : executable.found;
    executable.followed = detection.followed;
    if (executable.exit_registration.address && (framework || executable.function_count > 0))
        calls_hook(&executable.exit_registration, &pause);
    if (test_role == TEST_ROLE_DESCENDANT)
        return;
    struct suite suite = {executable.table == SYMBOLS_EXPORTED ? "stripped" : "plain",
                          .is_stripped = detection.program_is_stripped};
    if (executable.function_count > 0 || detection.followed || detection.is_hidden) {
        suite.state = executable.function_count > 0 ? "hooked"
                      : detection.followed          ? "followed"
                                                    : "no-symbols";
        suite.detail = detection.refusal;
        suite.framework = framework ? framework->name : NULL;
        suite.shard_index = framework ? shard_setting(framework, 0) : 0;
        suite.shard_count = framework ? shard_setting(framework, 1) : 0;
    }
    records_write_suite(&suite);
    test_functions_hook(executable.problem);
}

/* A child that a test forks keeps counting for that test, without the framework's bookkeeping: exit destroys
 * the framework's list of tests there too. Any other child of a framework only runs tests. */
static void enter_forked_child(void)
{
    const bool had_window = outside_reset(), is_in_test = test_reset();
    if (is_in_test ? detection_has_bookkeeping() : had_window && !executable.found)
        outside_start(is_in_test, false);
}

static void follow_executable(void)
{
    if (test_role != TEST_ROLE_DESCENDANT)
        settings_load();
    lock_run(search, NULL);
    const struct framework *found = executable.function_count == 0 ? executable.found : NULL;
    alone_run_tests(found ? found->select : NULL);
    if (test_role == TEST_ROLE_ALONE)
        test_role_pass_on(ROLE_NONE);
    if (executable.function_count > 0 || detection_has_hooks()) {
        executable.problem = patch_prepare();
        executable.exit_registration = find_exit_registration();
    }
    /* The sites of the libraries' constructors are written before the suite record, which claims them. */
    if (config.stacks != STACKS_OFF)
        checkpoint_flush();
    lock_run(hook, NULL);
    if (detection_has_bookkeeping())
        bookkeeping_prepare(detection_owner_of);
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    pthread_atfork(NULL, NULL, enter_forked_child);
    mode_leave(saved);
    if (test_role == TEST_ROLE_EXECUTABLE)
        outside_start(false, true);
    if (executable.followed && executable.followed->prepare)
        executable.followed->prepare();
}

/* Doc tests are built into temporary programs whose names say nothing of them, so they are not judged.
 * Building them is slow, so only the first run of a suite does it. */
static void leave_doc_tests_out(void)
{
    settings_load();
    if (framework_option("--test") && settings_next_of(&(struct setting){0}, SETTING_RERUN))
        _exit(0);
    test_role_pass_on(ROLE_TOOLS);
}

__attribute__((constructor)) static void start(void)
{
    const int saved_errno = errno;
    startup_finish();
    /* A death test in GoogleTest's style "threadsafe" runs the executable again. */
    const bool is_death_test =
        test_role == TEST_ROLE_DESCENDANT && framework_option("--gtest_internal_run_death_test");
    if (is_death_test)
        test_become_descendant();
    if (test_role == TEST_ROLE_EXECUTABLE || test_role == TEST_ROLE_ALONE || is_death_test)
        follow_executable();
    if (test_role == TEST_ROLE_TOOL && strcmp(image.name, "rustdoc") == 0)
        leave_doc_tests_out();
    errno = saved_errno;
}
