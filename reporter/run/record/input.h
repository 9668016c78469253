/* Gives each of several runs the same standard input. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <sys/types.h>

struct repeated_input {
    off_t start; /* where a file is read from; negative for a pipe or a terminal */
    char *saved; /* what has been read from a pipe so far */
    size_t length;
    bool has_ended, is_too_long;
    int pipe[2];     /* to the present run, if it has one */
    int run_is_over; /* an eventfd, which stops the feeder */
    pthread_t feeder;
};

struct repeated_input repeated_input_open(void);

/* Stores the descriptor that the next run is to read, or 0 for allocdiff's own. */
FALLIBLE repeated_input_begin(struct repeated_input *input, int *fd);
FALLIBLE repeated_input_end(struct repeated_input *input);
