/* The records that allocdiff itself adds to a dump. */
#pragma once

#include "read/dump.h"

/* How the command ended. `sitting` may be NULL. */
FALLIBLE append_status(const char *path, struct ending ending, bool under_shell, const char *sitting);

/* The files, lines and inlined functions of every frame that has them. */
FALLIBLE append_sources(const char *path, const struct code *code);

/* The name and ops of the window that the shim calls `window`. */
FALLIBLE append_label(const char *path, const char *image, const char *window, const struct label *label);
