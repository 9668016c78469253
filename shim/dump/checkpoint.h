/* A checkpoint writes everything that has changed since the last one, and then the `seal` record that
 * makes those records count. These functions take the lock. */
#pragma once

#include "base/common.h"

/* How the process is ending, if it is. */
struct ending {
    enum { END_NOT_YET, END_EXIT, END_SIGNAL, END_EXEC } kind;
    int number;         /* the exit status, or the signal */
    const char *target; /* the program that an exec runs */
};

/* Writes the last checkpoint. Flushes are ignored after it, so that the exit cannot cut one off. */
void checkpoint_end(struct ending ending);

/* Withdraws the last checkpoint's ending, after an exec has failed. */
void checkpoint_cancel_end(void);

/* Writes a checkpoint with no ending, unless the process has already ended. */
void checkpoint_flush(void);

/* Call this in a forked child. */
void checkpoint_reset(void);
