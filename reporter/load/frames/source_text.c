/* Reads source files on demand, and keeps each with an index of its lines. */
#include "load/frames/source_text.h"

#include "base/files.h"
#include "base/text.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SOURCE_LIMIT = 32 << 20 };

struct source_file {
    char *path;
    char *text; /* or NULL if it cannot be read */
    const char **lines;
    size_t line_count;
};

const char *source_root_of(const char *folder)
{
    char *top = text_copy(folder);
    for (char *slash; top && (slash = strrchr(top, '/')); *slash = '\0')
        if (access(text_format("%s/.git", top), F_OK) == 0)
            return top;
    return folder;
}

static void *checked(void *block)
{
    if (!block)
        out_of_memory();
    return block;
}

static void load(struct source_file *file)
{
    struct stat status;
    char *text = NULL;
    size_t length;
    if (stat(file->path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= SOURCE_LIMIT &&
        !file_read(file->path, SOURCE_LIMIT, &text, &length))
        file->text = checked(strdup(text));
    mem_free(text);
    if (!file->text)
        return;
    size_t count = 1;
    for (const char *at = file->text; (at = strchr(at, '\n')); at++)
        count++;
    file->lines = checked(calloc(count, sizeof *file->lines));
    for (const char *at = file->text; file->line_count < count; at = strchrnul(at, '\n') + 1)
        file->lines[file->line_count++] = at;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct source_file *)a)->path, ((const struct source_file *)b)->path);
}

static const struct source_file *file_at(const char *path)
{
    static void *files;
    struct source_file *const *found = tfind(&(struct source_file){.path = (char *)path}, &files, by_path);
    if (found)
        return *found;
    struct source_file *file = checked(calloc(1, sizeof *file));
    file->path = checked(strdup(path));
    load(file);
    checked(tsearch(file, &files, by_path));
    return file;
}

const char *source_text_of(const char *path)
{
    return file_at(path)->text;
}

const char *source_text_line(const char *path, int64_t number)
{
    const struct source_file *file = file_at(path);
    if (number < 1 || (uint64_t)number > file->line_count)
        return NULL;
    const char *start = file->lines[number - 1] + strspn(file->lines[number - 1], " \t");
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
