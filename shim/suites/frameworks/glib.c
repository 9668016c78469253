/* GLib's tests. A test's window covers its fixture. Its name is its path, without the first slash. */
#include "base/memory.h"
#include "suites/callbacks.h"

#include <string.h>

static uintptr_t get_path_address, failed_address;
static bool was_skipped;

/* Before GLib 2.68 nothing gives the running test's path, so it is that of the function's first test. */
static void identify(enum callback_kind kind, uintptr_t function, const void *data, uintptr_t argument)
{
    (void)kind, (void)function, (void)argument;
    const char *path = get_path_address ? ((const char *(*)(void))get_path_address)() : data;
    if (!test_is_running())
        was_skipped = false;
    if (path && *path)
        test_name(path + (*path == '/'), NULL);
}

static enum test_state outcome(enum test_state state)
{
    return was_skipped                                           ? TEST_SKIPPED
           : failed_address && ((int (*)(void))failed_address)() ? TEST_FAILED
                                                                 : state;
}

static const struct callback_rules rules = {identify, outcome};

/* g_test_create_case(name, data_size, data, set_up, test, teardown). g_test_add_vtable has the same. */
static bool create_case(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call;
    const char *name = (const char *)arguments[0], *copy = name ? arena_copy(name, strlen(name)) : NULL;
    if (copy) {
        callbacks_add(&rules, CALLBACK_TEST, arguments[4], copy, copy);
        callbacks_add(&rules, CALLBACK_SET_UP, arguments[3], NULL, copy);
        callbacks_add(&rules, CALLBACK_TEARDOWN, arguments[5], NULL, NULL);
    }
    return false;
}

static bool note_skip(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    was_skipped = true;
    return false;
}

static const struct framework_hook hooks[] = {
    {"g_test_create_case$", .enter = create_case},
    {"g_test_add_vtable$", .enter = create_case},
    {"g_test_run$", .enter = callbacks_hook},
    {"g_test_run_suite$", .enter = callbacks_hook},
    {"g_test_skip", .enter = note_skip},
    {"g_test_incomplete", .enter = note_skip},
    {"g_test_get_path$", .address = &get_path_address},
    {"g_test_failed$", .address = &failed_address},
    {0},
};

/* The marker is among the symbols that the executable imports. */
const struct framework framework_glib = {
    .name = "GLib",
    .marker = "g_test_run",
    .library = "libglib-2",
    .library_has_other_uses = true,
    .hooks = hooks,
    .own_functions = (const char *const[]){"g_test_", NULL},
};
