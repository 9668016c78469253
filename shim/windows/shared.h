/* Windows that count every thread. Each boundary reads all the threads' counters. Call these under the lock.
 */
#pragma once

#include "windows/window.h"

/* The all-thread windows that are open. A set never changes, so stacks/ reads it without the lock. */
struct window_set {
    const struct window_set *rest;
    const struct destination *destination;
};

/* Kept only while stacks are on. */
extern INTERNAL const struct window_set *shared_open_set;

/* `caller` is the thread that made the call, or NULL for a signal. */
void shared_begin(struct window *window, struct thread *caller);
void shared_end(struct window *window, struct thread *caller, uint64_t ops);

/* What the open entry has measured so far. */
struct totals shared_so_far(const struct window *window, struct thread *caller);

/* Marks every open window as misused. Returns false if there is none. */
bool shared_misuse_all(const char *misuse);

/* Credits a departed thread's events to the open windows. */
void shared_retire(struct thread *thread);

/* In a forked child. */
void shared_reset(void);
