/* Runs a program under the shim. */
#pragma once

#include "merge/run.h"
#include "record/process.h"
#include "record/steady.h"

#include <time.h>

/* What a series of recordings shares. */
struct studio {
    struct settings settings;
    const char *scratch; /* a temporary folder */
    const char *library;
    const char *sitting; /* set while recordings are interleaved */
    bool steady;         /* address randomisation can be turned off */
};

/* Whatever studio_open returns, call studio_close. */
FALLIBLE studio_open(struct studio *studio, const struct settings *settings);
void studio_close(const struct studio *studio);

struct take {
    const char *const *arguments;
    bool under_shell;   /* the arguments are `sh -c COMMAND`, and that shell is not to be counted */
    const char *folder; /* or NULL */
    bool quiet;         /* no input, and output only kept for when it fails */
    const char *dump;
};

struct recording {
    struct run *run;
    struct ending ending;
    const char *last_output; /* of a quiet take, or NULL */
};

/* Removes any old dump, runs the program, and completes and loads its dump. An error if nothing was measured.
 */
FALLIBLE record(const struct studio *studio, const struct take *take, struct recording *recording);

/* Waits, if need be, until time() is past `second`. Some programs seed their hashes with it. */
void record_pass_second(time_t second);
