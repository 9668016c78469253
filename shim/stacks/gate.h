/* Keeps forks and libunwind apart. libunwind has locks of its own, which a child must not inherit held. */
#pragma once

#include "base/base.h"

/* Takes the lock for a job that uses libunwind, at a time when no other thread is forking. */
void gate_run(void (*job)(void *), void *arg);

/* Fork handlers. */
void gate_before_fork(void);
void gate_after_fork(void);

/* In a forked child. Returns false, and sets FAULT_NO_STACKS, if the child cannot use libunwind. */
bool gate_reset(void);
