/* The records that allocdiff itself adds to a dump. */
#pragma once

#include "base/json.h"
#include "model/dump.h"

/* Adds any record, and takes over the reference to it. It is one write, because the program's processes may
 * be appending too. */
FALLIBLE append_record(const char *path, json_t *record);

/* How the command ended. `session` may be NULL. */
FALLIBLE append_status(const char *path, struct ending ending, bool under_shell, const char *session);

/* The files, lines and inlined functions of every frame that has them. */
FALLIBLE append_sources(const char *path, const struct stack_table *stack_table);
