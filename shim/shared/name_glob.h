/* Matches function names against a user's globs. The shim and the reporter are both built from this module,
 * so that --function, --pool, --within and --skip accept the same patterns. The shim cannot call fnmatch,
 * which depends on the program's locale and may allocate. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether all of `text` matches, as with fnmatch and no flags in a UTF-8 locale: *, ?, backslash escapes, and
 * [sets] with ranges and POSIX classes. Every character outside ASCII is taken to be a letter. */
bool name_glob_matches(const char *glob, const char *text);

/* The length of the [set] that starts at `glob`, or 0 if none does. */
size_t name_glob_set_length(const char *glob);

struct name_glob {
    const char *glob;
    const char *simplified; /* what `spelling_of` makes of the glob */
};

/* Whether a pattern names a function. The glob may leave out namespaces from the left, and is also taken
 * literally, so `operator[]` matches itself. A pasted signature or symbol matches through `simplified`. */
bool name_glob_matches_function(const struct name_glob *pattern, const char *name);

/* What follows the last `::` of a name. */
const char *name_without_scope(const char *name);
