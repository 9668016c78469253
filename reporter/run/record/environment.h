/* The environment in which a program is measured. */
#pragma once

#include "model/dump.h"

/* How the flags ask for a program to be recorded. */
struct settings {
    enum stacks_mode stacks;
    bool peak, pin_time, pin_random;
    bool keep_environment;
    strings variables; /* NAME, or NAME=VALUE */
    strings functions; /* globs */
    strings pools;     /* FUNCTION:N */
    bool tests;
    strings test_globs; /* the functions that are tests, besides those of the known frameworks */
    strings debug_folders;
    double timeout; /* seconds for one run, or 0 for no limit */
};

/* The shim's path, as LD_PRELOAD can take it. `scratch` is a folder in which a link may be made. */
FALLIBLE environment_find_shim(const char *scratch, const char **library);

/* Pads an absolute path to a fixed length, with slashes in front. */
const char *environment_pad_path(const char *path);

/* Builds a program's environment. Some programs allocate more for a longer variable, so the variables that
 * hold paths are padded to a fixed length. */
char *const *environment_build(const struct settings *settings, const char *library, const char *dump);
