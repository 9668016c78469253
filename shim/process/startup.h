/* The shim's start, in a new program and in a forked child. Any hook can be the first code of the shim to
 * run, even before libc has started, so each step happens when it is first needed. */
#pragma once

#include "count/threads.h"

/* Finds the functions that the hooks forward to, and reads the settings. Enough for counting. */
void startup_prepare(void);

/* Opens the dump as well, and sets up the environment and signals. */
void startup_finish(void);

/* Does the same, and returns whether the shim's state is this process's own. In a vfork child, it is the
 * parent's. */
bool startup_owns_state(void);

/* Hooks the functions that the settings name, once. Needs libc to have started, and startup_prepare. */
void startup_hook_functions(void);

/* The calling thread's record, or NULL if memory ran out. */
struct thread *startup_attach_thread(void);

INLINE struct thread *current_thread(void)
{
    struct thread *thread = tls.thread;
    return LIKELY(thread && thread->current->path != PATH_NONE) ? thread : startup_attach_thread();
}
