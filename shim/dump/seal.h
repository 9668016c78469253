/* Writes all that has changed since the last seal, and then the record that makes it count. Under the lock.
 */
#pragma once

#include "base/base.h"

struct ending {
    enum { END_NOT_YET, END_EXIT, END_SIGNAL, END_EXEC } kind;
    int number;         /* the exit status, or the signal */
    const char *target; /* of the exec */
};

void seal(struct ending ending);

/* In a forked child. */
void seal_reset(void);
