/* Files and folders. */
#pragma once

#include "base/error.h"

/* The whole of a file of at most `limit` bytes, terminated. */
FALLIBLE file_read(const char *path, size_t limit, char **text, size_t *length);

/* Replaces a file, or the one that it links to, in one step, keeping its permissions. */
FALLIBLE file_replace(const char *path, const char *text);

/* The length of a UTF-8 byte order mark at the start of `text`: 3 or 0. */
size_t file_mark_length(const char *text);

/* An error if the bytes start as UTF-16 or a compressed file does. */
FALLIBLE file_check_encoding(const char *path, const char *text, size_t length);

/* Makes a folder and those above it. */
FALLIBLE folder_make(const char *path);

/* Makes a private folder under $TMPDIR. */
FALLIBLE folder_make_temporary(const char **path);

/* Removes a folder and all in it, following no link. */
void folder_remove(const char *path);

/* From the root, without "." and ".." and without looking at the disk. `folder` may be NULL. */
const char *path_resolve(const char *folder, const char *path);

/* The same, from the working directory, and leaving ".." for the kernel, which knows about links. */
const char *path_absolute(const char *path);

/* The rest of a path that lies under `folder`, or NULL. */
const char *path_under(const char *path, const char *folder);
