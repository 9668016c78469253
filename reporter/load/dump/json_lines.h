/* A JSON Lines file, a record at a time, in bounded memory. */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum { RECORD_LIMIT = 16 << 20 };

struct json_lines {
    const char *path;
    int fd;
    size_t number;     /* of the last line read */
    bool has_cut_line; /* the file ends in the middle of a record */
    char *buffer;
    size_t start, end, capacity;
    json_t *record; /* the last that was parsed, or NULL */
};

FALLIBLE json_lines_open(struct json_lines *lines, const char *path);

/* Stores the next record, or NULL at the end. It lasts until the next call, and must not be freed.
 * Calling again after the end picks up what has been appended since. */
FALLIBLE json_lines_next(struct json_lines *lines, const json_t **record);

void json_lines_close(struct json_lines *lines);
