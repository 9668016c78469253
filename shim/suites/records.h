/* The dump's records about test executables and their tests. Call these under the lock. */
#pragma once

#include "shared/test_messages.h"
#include "windows/window.h"

/* The name of a test's window, "test:EXECUTABLE/NAME", or for NULL the executable's own, "test:EXECUTABLE".
 * It is valid until the next call. */
const char *records_window_name(const char *test);

/* Which part of a suite's tests a process runs. The count is 0 if the suite is not sharded. */
struct shard {
    uint64_t index, count;
};

/* Says that this process is one of the project's executables. countalloc-dump(5) lists the states. */
void records_write_suite(const char *framework, const char *state, const char *detail, struct shard shard);

/* Says how many tests it is about to run, for the line that shows progress. */
void records_write_test_count(uint64_t count);

/* Says that a window holds what this process does outside its tests, or its share of the test that started
 * it. */
void records_write_outside(const struct window *window, bool is_in_test);

/* Says that a test has begun. `group` may be NULL. `after` is a hash of the tests that ran before it. */
void records_write_running(const struct window *window, const char *group, uint64_t after);

/* Says how it ended. The record reaches the file with the next one. */
void records_write_outcome(const struct window *window, enum test_state state);

/* Says why a test function cannot be hooked. */
void records_write_unseen(const char *test, const char *reason);
