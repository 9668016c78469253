/* Shell wildcards, byte by byte. libc's fnmatch depends on the program's locale, and may allocate. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether all of `text` matches. The glob may hold *, ?, [sets] and backslash escapes. */
bool name_glob_matches(const char *glob, const char *text);

/* The length of the [set] that starts at `glob`, or 0 if none does. */
size_t name_glob_set_length(const char *glob);
