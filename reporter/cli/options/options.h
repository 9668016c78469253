/* What the command line asks for. */
#pragma once

#include "render/format.h"
#include "run/record/environment.h"

#include <sys/types.h>

enum subcommand {
    COMMAND_COMPARE,
    COMMAND_RUN,
    COMMAND_SHOW,
    COMMAND_CHECK,
    COMMAND_AB,
    COMMAND_GIT,
    COMMAND_WINDOW,
    SUBCOMMANDS
};

struct output {
    const struct format *format;
    const char *path; /* NULL for stdout */
};

struct options {
    enum subcommand subcommand;
    bool help, version;
    strings operands;
    strings sides[SIDES]; /* dumps, or for `ab` a command each */
    strings command;      /* what follows --, and then a NULL that is not counted */
    strings line;         /* the whole command line, less what says where to write */

    struct rules rules;
    bool advisory;
    strings skips;
    const char *changed;

    VECTOR(struct output) outputs;
    bool wants_flames; /* for any of them */
    int64_t top;

    struct settings settings;
    const char *dump;
    int64_t repeat, rounds, warmups; /* the first two are 0 unless they were given */
    const char *keep, *repository, *build;
    strings test_files; /* git pathspecs; if there are none, the test files are guessed */
    bool update, bisect;
    VECTOR(pid_t) pids;
    int64_t ops;
    double timeout; /* for each acknowledgement that `window` waits for */
};
