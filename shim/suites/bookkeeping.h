/* Tells a test framework's own allocations from the project's, outside the tests. An event is the framework's
 * if the innermost frame that is not a standard library's belongs to the framework, or to a function that
 * registers tests. It is then counted under a pause, so that only the process's window has it. */
#pragma once

#include "stacks/frames.h"
#include "windows/window.h"

enum frame_owner {
    OWNER_PROJECT = 1,
    OWNER_FRAMEWORK,
    OWNER_NOBODY, /* exit, which runs everyone's destructors, whoever called it */
    OWNER_CALLER, /* a standard library, or a helper that works for whoever called it */
};

/* `owner_of` is asked once about each frame. Call it without the lock. Returns false if stacks cannot be
 * walked. */
bool bookkeeping_prepare(enum frame_owner (*owner_of)(const struct frame *frame));

/* From now on, keeps the calling thread's bookkeeping out of this open all-thread window. NULL stops that.
 * Without bookkeeping_prepare, it does nothing. Call it without the lock. */
void bookkeeping_leave_out_of(struct window *window);

/* Call it from the hook of a function that registers a test without always allocating. */
void bookkeeping_note_registration(void);

/* These go around the counting of each allocation and free, on a thread whose `tls.outside_tests` is set. */
void bookkeeping_before_event(struct thread *thread, const void *block, bool is_free);
void bookkeeping_after_event(struct thread *thread);
