/* Files, lines and inlined functions for frames, from the binaries that are on disk now. */
#pragma once

#include "model/stack_table.h"

/* Fills in the frames of each module that has no sources yet, from a file with the build ID that the dump
 * recorded: the module itself, or one in `debug_folders`. A module without a build ID is used only if
 * `just_ran` says that it cannot have been rebuilt. */
void sources_find(struct stack_table *stack_table, bool just_ran, const strings *debug_folders);
