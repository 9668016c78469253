/* Runs a program under the shim. */
#pragma once

#include "base/subprocess.h"
#include "model/run.h"
#include "run/record/environment.h"

#include <time.h>

/* What a series of recordings shares. */
struct recorder {
    struct settings settings;
    const char *scratch; /* a temporary folder */
    const char *library;
    const char *session;  /* set while recordings are interleaved */
    bool fixed_addresses; /* address randomisation can be turned off */
};

/* Whatever recorder_open returns, call recorder_close. */
FALLIBLE recorder_open(struct recorder *recorder, const struct settings *settings);
void recorder_close(const struct recorder *recorder);

struct run_request {
    const char *const *arguments;
    bool under_shell;   /* the arguments are `sh -c COMMAND`, and that shell is not to be counted */
    const char *folder; /* or NULL */
    bool quiet;         /* no input, and output only kept for when it fails */
    bool is_partial;    /* only some tests are to run again, and this side may have none of them */
    const char *dump;
    const char *title; /* for the line that shows progress, or NULL */
    int input;         /* the descriptor that it reads, or 0 for allocdiff's own */
};

struct recording {
    struct run *run;
    struct ending ending;
    const char *last_output; /* of a quiet run, or NULL */

    const char
        *about_variables; /* names dropped variables that it asked for, or may have failed for; or NULL */
};

/* Removes any old dump, runs the program, and completes and loads its dump. An error if nothing was measured.
 */
FALLIBLE record(const struct recorder *recorder, const struct run_request *request,
                struct recording *recording);

/* Waits, if need be, until time() is past `second`. Some programs seed their hashes with it. */
void wait_for_next_second(time_t second);

/* The time limit for a run that may well hang, from the seconds that the first runs of base and head took. */
double timeout_for_suspected_hang(double seconds);
