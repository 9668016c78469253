/* Writing that the program is never signalled for. Under the lock. */
#pragma once

#include "base/base.h"

/* Returns 0 or an errno. */
int write_quietly(int fd, const char *bytes, size_t length);

/* Writes "countalloc: ", the strings up to a NULL, and a newline to stderr. */
__attribute__((sentinel)) void say(const char *text, ...);
