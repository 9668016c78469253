/* The dump's records about test executables and their tests. Call these under the lock. */
#pragma once

#include "shared/test_messages.h"
#include "windows/window.h"

/* The name of a test's window, "test:EXECUTABLE/NAME", or for NULL the executable's own, "test:EXECUTABLE".
 * It is valid until the next call. */
const char *records_window_name(const char *test);

/* The fields of a suite record, which countalloc-dump(5) describes. */
struct suite {
    const char *state, *framework, *detail;
    uint64_t shard_index, shard_count;
    bool is_stripped;
};

/* Says that this process is one of the project's executables. */
void records_write_suite(const struct suite *suite);

/* Says how many tests it is about to run, for the line that shows progress. */
void records_write_test_count(uint64_t count);

/* Says that a window holds what this process does outside its tests, or its share of the test that started
 * it. */
void records_write_outside(const struct window *window, bool is_in_test);

/* Says what that window gained while a suite or group of tests ran. */
void records_write_group(const char *name, struct counts counts);

/* Says that a test has begun. `group` may be NULL. `after` is a hash of the tests that ran before it. */
void records_write_running(const struct window *window, const char *group, uint64_t after);

/* Says how it ended. */
void records_write_outcome(const struct window *window, enum test_state state);

/* Says why a test function cannot be hooked. */
void records_write_unseen(const char *test, const char *reason);
