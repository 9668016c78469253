/* The window test:EXECUTABLE, which is open whenever no test is running. In a process that a test started,
 * the same window holds that process's share of the test. */
#pragma once

#include "count/threads.h"

/* Makes the window, and opens it. With `since_start`, it also has all that the process has done so far. Call
 * it without the lock. */
void outside_start(bool is_in_test, bool since_start);

/* These three need the lock. After `outside_end`, the window stays closed. */
void outside_open(struct thread *caller);
void outside_close(struct thread *caller);
void outside_end(struct thread *caller);

/* These go around a suite or group of tests that may have a set-up of its own, and record what the window
 * gained meanwhile. They take the lock. */
void outside_begin_group(void);
void outside_end_group(const char *name);

/* Makes the calling thread leave out the framework's bookkeeping if the window is open, and stop doing so if
 * not. Call it after those, once the lock is released. */
void outside_update_thread(void);

/* Forgets the parent's window, in a forked child. Returns whether the parent had one that had not ended. */
bool outside_reset(void);
