/* Stops the process's other threads for the search for leaks, and reads their registers. */
#pragma once

#include "cpu/cpu.h"

/* Runs job(arg) while no other thread runs. If there are others, it runs in a helper process that shares the
 * caller's memory and thread-local storage, but not its ids. Returns false if the job was not run to its end,
 * as when ptrace is forbidden. Under the lock. */
bool other_threads_stop_for(void (*job)(void *), void *arg);

/* From such a job, visits each stopped thread. Returns false if any visit did. */
bool other_threads_each(bool (*visit)(const struct cpu_thread *thread, bool is_main, void *arg), void *arg);
