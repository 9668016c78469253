/* Tells the shim what to do under --tests, through the environment and a file. shim/suites/ is the other end.
 */
#pragma once

#include "base/side.h"
#include "run/record/recorder.h"

/* The bytes of the names that one process can be given. They become one argument, and Linux allows that 128
 * KiB. */
enum { FILTER_LIMIT = 120 << 10 };

/* Which tests the next runs are for. Both maps are by the name of the test's window. */
struct test_selection {
    const struct run *first[SIDES]; /* whole runs, which show what each command line runs; or NULLs */
    const struct map *wanted;       /* NULL for all */
    const struct map *alone;        /* for those that run apart, a number for their process; or NULL */
    bool narrows;                   /* a process that has wanted tests leaves its others out, where it can */
};

enum left_out { LEAVES_OUT_NOTHING, LEAVES_OUT_PROCESSES, LEAVES_OUT_TESTS };

/* Writes the settings, and adds the variables to the recorder's. */
FALLIBLE protocol_prepare(struct recorder *recorder);

/* Writes the settings again. A process that runs no wanted test will exit at once. */
FALLIBLE protocol_select(const struct recorder *recorder, const struct test_selection *selection,
                         enum left_out *left_out);
