/* Windows that count every thread. Each boundary reads all the threads' counters. Call these under the lock.
 */
#pragma once

#include "windows/window.h"

/* The all-thread windows that are open. A set never changes, so stacks/ reads it without the lock. */
struct window_set {
    const struct window_set *rest;
    const struct site_target *target;
};

/* Kept only while stacks are on. */
extern INTERNAL const struct window_set *all_threads_open_set;

/* `caller` is the thread that made the call, or NULL for a signal. */
void all_threads_begin(struct window *window, struct thread *caller);
void all_threads_end(struct window *window, struct thread *caller, uint64_t ops);

/* Makes an entry that has just been opened count from the start of the process. */
void all_threads_backdate(const struct window *window);

/* Takes events that a thread has had out of an open entry. */
void all_threads_discount(const struct window *window, const struct thread *thread, struct counts counts);

/* Adds what they have measured so far to the open windows that end with the process. They stay open, because
 * an exec may fail, and because a destructor may allocate after the last checkpoint. */
void all_threads_close_for_end(void);

/* A thread that the shim has paused on a test framework's behalf, or NULL. The processes that it starts still
 * belong to the open windows, and its pause need never be resumed. */
extern INTERNAL const struct thread *all_threads_paused_by_shim;

/* What the open entry has measured so far. */
struct totals all_threads_so_far(const struct window *window, struct thread *caller);

/* The ids of the open windows, ended by a 0, in memory that lasts; or NULL if there are none, or the calling
 * thread has paused. A forked child may call it without the lock, before its reset. */
const uint32_t *all_threads_open_ids(void);

/* Marks every open window as misused. Returns false if there is none. */
bool all_threads_misuse_all(const char *misuse);

/* Credits an exited thread's events to the open windows. */
void all_threads_retire(struct thread *thread);

/* Forgets the parent's open windows, in a forked child. */
void all_threads_reset(void);
