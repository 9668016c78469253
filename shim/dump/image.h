/* An image is one process from a fork or exec to the next. This module writes the records that describe it.
 * The functions need the lock, and write at once. */
#pragma once

#include "base/common.h"

#include <limits.h>
#include <sys/types.h>

struct image {
    pid_t pid; /* 0 until the start record is written */
    bool is_first;
    bool is_tool; /* under --tests, it is not judged, and so takes no stacks */
    uint64_t began_ns, command_digest;
    char id[32];
    char name[NAME_MAX + 1];
};

extern INTERNAL struct image image;

/* Opens the dump, and writes the start record with the run's conditions. */
void image_start(const char *allocator);

/* The same for a forked child, whose conditions are its parent's. `windows` has the ids of the parent's
 * windows in which it was forked. */
void image_start_forked(const uint32_t *windows);

/* Writes the faults that have not been written yet. */
void image_write_faults(void);

/* Says, once, that a named window has begun. If no checkpoint follows, the reporter knows that it was lost.
 */
void image_write_first_window(const char *name);

/* Fields that a start record shares with the record of its launch. `ids` ends with a 0, and may be NULL. */
void image_write_window_ids(const uint32_t *ids);
void image_write_shell_command(const char *command);
