/* Windows that count one thread, and pauses. Each function acts on the calling thread's record, and takes the
 * lock only the first time that the thread meets a name. */
#pragma once

#include "windows/window.h"

/* The thread's tally for a name that it has used before, or NULL. */
struct tally *local_known(const struct thread *thread, const struct name *name);

/* The same, made if need be. NULL if memory ran out. */
struct tally *local_tally(struct thread *thread, const struct name *name);

void local_begin(struct tally *tally);
void local_end(struct tally *tally, uint64_t ops);

/* An entry that is not added to its tally: local_close returns what it measured. */
void local_open(struct tally *tally);
struct totals local_close(struct tally *tally);

/* What the open entry has measured so far. */
struct totals local_so_far(const struct tally *tally);

/* Hands the highest net so far to all who follow it, and starts again from the present net. */
void local_restart_high(struct thread *thread);

void local_pause(struct thread *thread);

/* Returns false if the thread was not paused. */
bool local_resume(struct thread *thread);

/* A clock that stands still while `thread` is paused. */
uint64_t local_clock(const struct thread *thread);
