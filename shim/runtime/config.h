/* The process's arguments and COUNTALLOC_ variables, as they were when it started. */
#pragma once

#include "base/common.h"

enum stacks_mode { STACKS_OFF, STACKS_ON, STACKS_LIVE };

struct config {
    char **arguments;      /* valid until main runs: the program may overwrite them */
    char **environment;    /* likewise */
    const char *out;       /* COUNTALLOC_OUT, or NULL */
    const char *run;       /* COUNTALLOC_RUN, or NULL */
    const char *windows;   /* COUNTALLOC_WINDOWS, or NULL */
    const char *functions; /* COUNTALLOC_FUNCTIONS, or NULL */
    const char *pools;     /* COUNTALLOC_POOLS, or NULL */
    const char *preload;   /* LD_PRELOAD, or NULL */
    enum stacks_mode stacks;
    bool waste; /* COUNTALLOC_STACKS=waste; `stacks` is then STACKS_LIVE */
    int signal; /* the toggle signal, or 0 */
    bool peak, pin_time, pin_random;
};

extern INTERNAL struct config config;

/* Fills `config`. Works before libc is initialised. A value that makes no sense sets FAULT_SETTING. */
void config_load(void);

/* The value of `name` in an environment that may be NULL. The program's getenv may be its own. */
const char *environment_find(char *const *environment, const char *name);

/* Splits the first `name[:ops]` off a COUNTALLOC_WINDOWS list, and returns the rest, or NULL after the last.
 */
const char *config_next_window(const char *list, size_t *name_length, uint64_t *ops);
