/* Reads the source files that frames name, and finds the repository that holds them. */
#pragma once

#include "model/source_frame.h"

/* The top of the git work tree that holds `folder`, or else `folder` itself. `folder` may be NULL. */
const char *source_root_of(const char *folder);

/* The text of a regular file of at most 32 MB, or NULL. Each file is read once, and kept until exit. */
const char *source_text_of(const char *path);

/* The frame's line, or NULL if its file is missing or was written after the binary was. A dump may be someone
 * else's, so only files beneath `root` are read. */
const char *source_line(const char *root, const struct source_frame *source);
