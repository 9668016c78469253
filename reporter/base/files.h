/* Helpers for files, folders and paths. */
#pragma once

#include "base/error.h"

/* Reads a whole file of at most `limit` bytes, and adds a terminating NUL. */
FALLIBLE file_read(const char *path, size_t limit, char **text, size_t *length);

/* Replaces a file, or the one that it links to, in one step, keeping its permissions. */
FALLIBLE file_replace(const char *path, const char *text);

/* Writes a file that need not survive a crash, and so does not wait for the disk. */
FALLIBLE file_write_temporary(const char *path, const char *text);

/* Returns the length of the UTF-8 byte order mark at the start of `text`, which is 3 or 0. */
size_t file_mark_length(const char *text);

/* Returns an error if the bytes start as UTF-16 text or a compressed file does. */
FALLIBLE file_check_encoding(const char *path, const char *text, size_t length);

/* Makes a folder and those above it. */
FALLIBLE folder_make(const char *path);

/* Makes a private folder under $TMPDIR. */
FALLIBLE folder_make_temporary(const char **path);

/* Removes a folder and all in it, following no link. */
void folder_remove(const char *path);

/* Makes a path absolute and removes its "." and ".." parts, without looking at the disk. A relative path
 * starts from `folder`, which may be NULL. */
const char *path_resolve(const char *folder, const char *path);

/* Makes a path absolute from the working directory. It leaves ".." for the kernel to follow, because of
 * links. */
const char *path_absolute(const char *path);

/* Returns the part of a path that follows `folder`, or NULL if the path is not under that folder. */
const char *path_under(const char *path, const char *folder);
