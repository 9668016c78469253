/* The hook that opens a thread window when a function is entered, and closes it when the function is left. */
#pragma once

#include "count/threads.h"
#include "patch/calls.h"

/* `attach` gives the calling thread its record, as start-up does. `refuse_split` is called under the lock,
 * with a function's name, if only part of that function turns out to be hooked. Call this before any hook can
 * run. */
void function_window_prepare(struct thread *(*attach)(void), void (*refuse_split)(void *name));

/* A new hook for the window fn:NAME, or NULL if memory ran out. */
struct hook *function_window_hook(const struct symbol *symbol, const char *name, void *unused);
