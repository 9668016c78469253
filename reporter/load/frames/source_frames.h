/* Gives each frame its named functions, inlined ones included. */
#pragma once

#include "model/source_frame.h"

struct function_table {
    VECTOR(struct function *) functions;
    struct map by_name, by_symbol;
    struct map without_sources; /* symbols that have no debug information in some run */
};

/* Looks up the sources of every run that has stacks, and gives all their frames their source frames. A run
 * gets a note for each module whose debug information is incomplete. wrappers_mark is the next step. */
struct function_table *source_frames_resolve(const runs sides[SIDES], const strings *debug_folders);

/* The function of that name, which is added if no stack has it. */
struct function *function_table_named(struct function_table *function_table, const char *name);
