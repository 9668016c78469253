/* A window's name: a path, then optional parameters, then optional tags, as in `json/parse(size: 4)
 * [io][hot]`. */
#pragma once

#include "base/memory.h"

struct name {
    const char *full;
    const char *key; /* without the tags */
    bool is_test;    /* a test's name may hold any characters, so it has no parameters and no tags */
};

struct name name_parse(const char *full);

/* The name of the window of the processes that run this executable. */
struct name name_of_process(const char *executable);

/* The key of a process window without the hash that cargo puts at the end of an executable's name. Any other
 * key is returned itself. */
const char *name_without_hash(const struct name *name);

/* The key without its parameters. */
const char *name_path(const struct name *name);

/* What is between the parentheses, or "". */
const char *name_parameters(const struct name *name);

/* The last part of the path, and the parameters. */
const char *name_method(const struct name *name);

strings name_tags(const struct name *name);

/* Whether a glob matches the full name, the key, the path, or the key without cargo's hash. */
bool name_matches(const struct name *name, const char *glob);
bool name_matches_any(const struct name *name, const strings *globs);
