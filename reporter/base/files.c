/* Reads and replaces whole files, makes and removes folders, and works out paths. */
#include "base/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *file_read(const char *path, size_t limit, char **text, size_t *length)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_new("%s: %s; check the path", path, strerror(errno));
    *text = NULL;
    *length = 0;
    for (size_t capacity = 4096; !feof(file) && !ferror(file) && *length <= limit; capacity *= 2) {
        *text = mem_resize(*text, capacity + 1, 1);
        *length += fread(*text + *length, 1, capacity - *length, file);
        (*text)[*length] = '\0';
    }
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return error_new("%s: %s; check the path", path, strerror(error));
    return *length > limit
               ? error_new("%s: larger than the limit of %zu MB; check the path", path, limit >> 20)
               : NULL;
}

struct error *file_replace(const char *path, const char *text)
{
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;
    const mode_t mask = umask(0);
    umask(mask);
    struct stat status;
    const mode_t mode = stat(target, &status) == 0 ? status.st_mode & 07777 : 0666 & ~mask;

    char *temporary = text_format("%s.XXXXXX", target);
    const int fd = mkostemp(temporary, O_CLOEXEC);
    const bool done = fd >= 0 && fchmod(fd, mode) == 0 && dprintf(fd, "%s", text) >= 0 && fsync(fd) == 0 &&
                      rename(temporary, target) == 0;
    const int error = errno;
    if (fd >= 0)
        close(fd);
    if (done)
        return NULL;
    if (fd >= 0)
        unlink(temporary);
    return error_new("%s: cannot be written, and is unchanged: %s; check its folder", path, strerror(error));
}

struct error *file_write_temporary(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    const bool is_written = file && fputs(text, file) >= 0;
    return file && fclose(file) == 0 && is_written
               ? NULL
               : error_new("%s: cannot be written: %s; check TMPDIR", path, strerror(errno));
}

size_t file_mark_length(const char *text)
{
    return text_starts(text, "\xef\xbb\xbf") ? 3 : 0;
}

struct error *file_check_encoding(const char *path, const char *text, size_t length)
{
    if (length < 2)
        return NULL;
    if (text_starts(text, "\xff\xfe") || text_starts(text, "\xfe\xff") || (!text[0] != !text[1]))
        return error_new("%s: the text is UTF-16; save it as UTF-8", path);
    if (text_starts(text, "\x1f\x8b") || text_starts(text, "PK\x03\x04") ||
        text_starts(text, "\x28\xb5\x2f\xfd"))
        return error_new("%s: the file is compressed; unpack it first", path);
    return NULL;
}

struct error *folder_make(const char *path)
{
    char *prefix = text_format("%s/", path);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return error_new("%s: cannot make the folder: %s; choose another", prefix, strerror(errno));
        *slash = '/';
    }
    return NULL;
}

struct error *folder_make_temporary(const char **path)
{
    const char *parent = getenv("TMPDIR");
    char *pattern = text_format("%s/allocdiff-XXXXXX", parent && *parent ? parent : "/tmp"),
         resolved[PATH_MAX];
    if (!mkdtemp(pattern) || !realpath(pattern, resolved))
        return error_new("%s: cannot make a temporary folder: %s; set TMPDIR", pattern, strerror(errno));
    *path = text_copy(resolved);
    return NULL;
}

void folder_remove(const char *path)
{
    FTS *files =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; files && (entry = fts_read(files));)
        /* Some builds leave folders that cannot be written to. */
        if (entry->fts_info != FTS_D)
            remove(entry->fts_path);
        else if (access(entry->fts_path, R_OK | W_OK | X_OK) != 0)
            chmod(entry->fts_path, S_IRWXU);
    if (files)
        fts_close(files);
}

const char *path_resolve(const char *folder, const char *path)
{
    const char *whole = path[0] == '/' || !folder ? path : text_format("%s/%s", folder, path);
    if (!strstr(whole, "./") && !strstr(whole, "//"))
        return whole;
    strings kept = {0};
    char *rest = text_copy(whole);
    for (const char *part; (part = strsep(&rest, "/"));)
        if (strcmp(part, "..") == 0 && kept.count > 0 && strcmp(kept.at[kept.count - 1], "..") != 0)
            kept.count--;
        else if (*part && strcmp(part, ".") != 0)
            PUSH(kept, part);
    return text_format("%s%s", whole[0] == '/' ? "/" : "", text_join(&kept, "/"));
}

const char *path_absolute(const char *path)
{
    char folder[PATH_MAX];
    return path[0] == '/' || !getcwd(folder, sizeof folder) ? path : text_format("%s/%s", folder, path);
}

const char *path_under(const char *path, const char *folder)
{
    return folder && text_starts(path, folder) && path[strlen(folder)] == '/' ? path + strlen(folder) + 1
                                                                              : NULL;
}
