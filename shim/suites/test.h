/* The test that is running. A framework's hooks tell this module when a test starts, when the project's code
 * for it is entered and left, and how it finished. Between tests, the executable's own window is open.
 * These functions take the lock. They do nothing in a process that a test has started. */
#pragma once

#include "shared/test_messages.h"
#include "windows/window.h"

#include <sys/types.h>

struct test {
    struct window *window; /* NULL if this process does not measure it */
    pid_t pid;             /* of the process that has that window */
    enum test_state state;
    bool was_entered;
};

/* Says how many tests are about to run. */
void test_announce(uint64_t count);

/* Starts a test, with a new window. `group` tells it from others of the same name, and may be NULL. */
void test_start(const char *name, const char *group);

/* The same for a test function, whose calls share a window. `test` must last for ever, and start as zeros.
 * Returns false, having done nothing, if a test is running. */
bool test_start_function(struct test *test, const char *name);

/* Gives the test its name, where its set-up ran before that was known. If no test is running, it starts one.
 */
void test_name(const char *name, const char *group);

/* The window is open between these two. They nest, and may be called again after test_finish, for a teardown.
 */
void test_enter(void);
void test_leave(uint64_t ops);

/* Closes the window and records the outcome. A later call replaces the outcome. */
void test_finish(enum test_state state);

bool test_is_running(void);
bool test_is_entered(void);

/* Whether the hooks should skip the test's code, because this process is to run only others. */
bool test_is_skipped(void);

/* Makes this process part of a test of another. */
void test_become_descendant(void);

/* In a forked child. Returns whether a test forked it. */
bool test_reset(void);
