#include "read/lines.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 64 << 10, TREE_CHUNK = 256 << 10 };

/* jansson spends much of its time in malloc and free, and its hooks take no argument. */
static struct obstack *current_tree;

static void *tree_alloc(size_t size)
{
    return obstack_alloc(current_tree, (int)size);
}

static void tree_keep(void *block)
{
    (void)block;
}

static void *chunk_alloc(long size)
{
    return mem_resize(NULL, 1, (size_t)size);
}

struct error *lines_open(struct lines *lines, const char *path)
{
    *lines = (struct lines){.path = path, .fd = open(path, O_RDONLY | O_CLOEXEC), .capacity = FIRST_CAPACITY};
    if (lines->fd < 0 && errno == ENOENT)
        return error_new("%s: no such file; check the path (a static or setuid program ignores LD_PRELOAD, "
                         "and writes no dump)",
                         path);
    if (lines->fd < 0)
        return error_new("%s: %s; check the path and its permissions", path, strerror(errno));
    lines->buffer = mem_alloc(lines->capacity + 1, 1);
    obstack_specify_allocation(&lines->tree, TREE_CHUNK, 0, chunk_alloc, mem_free);
    lines->tree_start = obstack_alloc(&lines->tree, 0);
    return NULL;
}

void lines_close(struct lines *lines)
{
    close(lines->fd);
    mem_free(lines->buffer);
    obstack_free(&lines->tree, NULL);
}

/* Reads on, and stores whether there was more. */
static struct error *fill(struct lines *lines, bool *more)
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

static const json_t *parse(struct lines *lines, const char *line, size_t length)
{
    obstack_free(&lines->tree, lines->tree_start);
    current_tree = &lines->tree;
    json_set_alloc_funcs(tree_alloc, tree_keep);
    const json_t *record = json_loadb(line, length, 0, NULL);
    json_set_alloc_funcs(malloc, free);
    return json_is_object(record) ? record : NULL;
}

struct error *lines_next(struct lines *lines, const json_t **record)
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
        *record = blank ? NULL : parse(lines, line, (size_t)(end - line));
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
