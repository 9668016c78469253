/* Reads source files on demand, and keeps each with an index of its lines. */
#include "load/frames/source_text.h"

#include "base/files.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SOURCE_LIMIT = 32 << 20 };

struct source_text {
    const char *text; /* or NULL if it cannot be read */
    strings lines;
};

const char *source_root_of(const char *folder)
{
    char *top = text_copy(folder);
    for (char *slash; top && (slash = strrchr(top, '/')); *slash = '\0')
        if (access(text_format("%s/.git", top), F_OK) == 0)
            return top;
    return folder;
}

static struct source_text *load(const char *path)
{
    struct source_text *file = NEW(struct source_text);
    struct stat status;
    char *text;
    size_t length;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > SOURCE_LIMIT ||
        file_read(path, SOURCE_LIMIT, &text, &length))
        return file;
    file->text = text;
    PUSH(file->lines, text);
    for (const char *newline = text; (newline = strchr(newline, '\n'));)
        PUSH(file->lines, ++newline);
    return file;
}

static const struct source_text *file_at(const char *path)
{
    static struct map files;
    USE_ARENA(NULL);
    if (!map_get(&files, path))
        *map_slot(&files, text_copy(path)) = load(path);
    return map_get(&files, path);
}

const char *source_text_of(const char *path)
{
    return file_at(path)->text;
}

/* The line, trimmed, or NULL. */
static const char *source_text_line(const char *path, int64_t number)
{
    const struct source_text *file = file_at(path);
    if (number < 1 || (uint64_t)number > file->lines.count)
        return NULL;
    const char *start = file->lines.at[number - 1] + strspn(file->lines.at[number - 1], " \t");
    size_t length = strcspn(start, "\n");
    while (length > 0 && strchr(" \t\r", start[length - 1]))
        length--;
    return length > 0 ? text_copy_part(start, length) : NULL;
}

static bool is_newer(const char *path, const char *than)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(than, &b) == 0 &&
           (a.st_mtime != b.st_mtime ? a.st_mtime > b.st_mtime : a.st_mtim.tv_nsec > b.st_mtim.tv_nsec);
}

const char *source_line(const char *root, const struct source_frame *source)
{
    char path[PATH_MAX], top[PATH_MAX];
    const struct module *module = source->frame->module;
    if (!root || !source->file || !realpath(source->file, path) || !realpath(root, top) ||
        !path_under(path, top) || (module && is_newer(path, module->path)))
        return NULL;
    return source_text_line(path, source->line);
}
