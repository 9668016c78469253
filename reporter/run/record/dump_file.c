/* A mistyped path must cost the user nothing, so only a file that is known to be a dump is removed. */
#include "run/record/dump_file.h"

#include "base/files.h"
#include "base/text.h"
#include "load/dump/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEADER_LIMIT = 256 };

struct error *dump_file_check_removable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode))
        return error_new("%s: this is not a plain file; name one, or end a folder's path with /", path);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_new("%s: cannot be read: %s; choose another path", path, strerror(errno));
    char header[HEADER_LIMIT] = "";
    const bool is_dump = read(fd, header, sizeof header - 1) > 0 &&
                         text_starts(header + file_mark_length(header), DUMP_HEADER_START);
    const bool in_use = dump_is_in_use(fd);
    close(fd);
    if (in_use)
        return error_new("%s: another run is still writing it; stop that one, or choose another path", path);
    if (!is_dump && status.st_size > 0)
        return error_new(
            "%s: this file is not a dump, so it was not replaced; choose another path, or remove it", path);
    return NULL;
}

struct error *dump_file_clear(const char *path)
{
    TRY(dump_file_check_removable(path));
    int fd;
    if ((unlink(path) != 0 && errno != ENOENT) ||
        (fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0)
        return error_new("%s: cannot be written: %s; choose another path", path, strerror(errno));
    close(fd);
    unlink(path);
    return NULL;
}

/* The shim's header has "finished":0, whose digit is overwritten in place. */
static bool mark_header(int fd)
{
    static const char field[] = "\"finished\":";
    char header[HEADER_LIMIT] = "";
    const char *found = pread(fd, header, sizeof header - 1, 0) > 0 ? strstr(header, field) : NULL;
    /* On Linux, pwrite ignores its offset if the descriptor has O_APPEND. */
    return found && fcntl(fd, F_SETFL, 0) == 0 &&
           pwrite(fd, "1", 1, found - header + (off_t)strlen(field)) == 1;
}

struct error *dump_file_finish(const char *path, int stop_signal)
{
    const int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
    const bool done =
        fd >= 0 && dprintf(fd, "{\"type\":\"end\",\"interrupted\":%d}\n", stop_signal) > 0 && mark_header(fd);
    const int error = errno;
    if (fd >= 0)
        close(fd);
    return done ? NULL : error_new("%s: cannot be finished: %s; make room for it", path, strerror(error));
}
