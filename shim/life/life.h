/* The shim's start, in a new program and in a forked child. Any hook can be the first code of the shim to
 * run, even before libc has started, so each step happens when it is first needed. */
#pragma once

#include "count/threads.h"

/* Finds the functions that the hooks forward to, and reads the settings. Enough for counting. */
void life_prepare(void);

/* Opens the dump as well, and sets up the environment and signals. */
void life_start(void);

/* The same, and then whether the shim's state is this process's own. In a vfork child, it is the parent's. */
bool life_is_own(void);

/* The calling thread's record, or NULL if memory ran out. */
struct thread *life_attach(void);

INLINE struct thread *life_thread(void)
{
    struct thread *thread = here.thread;
    return LIKELY(thread && thread->current->quick_limit) ? thread : life_attach();
}

/* Uses up one of the pauses that were open when this process was forked. Returns false if none is left. */
bool life_take_inherited_pause(void);
