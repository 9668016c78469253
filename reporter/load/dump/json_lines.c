/* Reads a file in blocks, and parses each line that is complete. */
#include "load/dump/json_lines.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 256 << 10 };

struct error *json_lines_open(struct json_lines *lines, const char *path)
{
    *lines =
        (struct json_lines){.path = path, .fd = open(path, O_RDONLY | O_CLOEXEC), .capacity = FIRST_CAPACITY};
    if (lines->fd < 0 && errno == ENOENT)
        return error_new("%s: no such file; check the path (a static or setuid program ignores LD_PRELOAD, "
                         "and writes no dump)",
                         path);
    if (lines->fd < 0)
        return error_new("%s: %s; check the path and its permissions", path, strerror(errno));
    lines->buffer = mem_alloc(lines->capacity + 1, 1);
    return NULL;
}

void json_lines_close(struct json_lines *lines)
{
    close(lines->fd);
    json_decref(lines->record);
    mem_free(lines->buffer);
}

/* Reads the next block of the file, and stores whether there was one. */
static struct error *fill(struct json_lines *lines, bool *more)
{
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    if (lines->end == lines->capacity) {
        if (lines->capacity >= RECORD_LIMIT)
            return error_new(
                "%s:%zu: a line is longer than the limit of %d MB, so this is not a countalloc dump; "
                "check the path",
                lines->path, lines->number + 1, RECORD_LIMIT >> 20);
        lines->capacity *= 2;
        lines->buffer = mem_resize(lines->buffer, lines->capacity + 1, 1);
    }
    const ssize_t got =
        TEMP_FAILURE_RETRY(read(lines->fd, lines->buffer + lines->end, lines->capacity - lines->end));
    if (got < 0)
        return error_new("%s: %s; check the path", lines->path, strerror(errno));
    lines->end += (size_t)got;
    lines->buffer[lines->end] = '\0';
    *more = got > 0;
    return lines->number == 0 ? file_check_encoding(lines->path, lines->buffer, lines->end) : NULL;
}

/* Returns the line's object, or NULL if it holds none. */
static const json_t *parse(struct json_lines *lines, const char *line, const char *end)
{
    json_decref(lines->record);
    lines->record = json_loadb(line, (size_t)(end - line), 0, NULL);
    return json_is_object(lines->record) ? lines->record : NULL;
}

struct error *json_lines_next(struct json_lines *lines, const json_t **record)
{
    for (*record = NULL; !*record;) {
        const char *newline;
        for (bool more = true;
             !(newline = memchr(lines->buffer + lines->start, '\n', lines->end - lines->start)) && more;)
            TRY(fill(lines, &more));
        const char *line = lines->buffer + lines->start,
                   *end = newline ? newline : lines->buffer + lines->end;
        line += lines->number == 0 ? file_mark_length(line) : 0;
        const bool blank = line + strspn(line, " \t\r") >= end;
        *record = parse(lines, line, end);
        lines->has_cut_line = !newline && !blank && !*record;
        if (!newline && !*record)
            return NULL;
        lines->start = (size_t)(end - lines->buffer) + (newline != NULL);
        lines->number++;
        if (!blank && !*record)
            return lines->number == 1 ? error_new("%s: not a countalloc dump; check the path", lines->path)
                                      : error_new("%s:%zu: the record is damaged; record the run again",
                                                  lines->path, lines->number);
    }
    return NULL;
}
