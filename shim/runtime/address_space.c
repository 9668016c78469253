/* Reads /proc/self/maps, whose lines are "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
#include "runtime/address_space.h"

#include <fcntl.h>
#include <string.h>

/* Enough of a line to reach the start of its path. */
enum { LINE_LIMIT = 128 };

static struct address_range range_of(const char *line)
{
    const size_t digits = strcspn(line, "-");
    const char *end = line + digits + (line[digits] != '\0');
    return (struct address_range){text_parse_hex(line, digits), text_parse_hex(end, strcspn(end, " "))};
}

/* Shared anonymous memory is listed as /dev/zero. */
static bool line_names_file(const char *line)
{
    const char *path = strchr(line, '/');
    return path && strncmp(path, "/dev/zero", strlen("/dev/zero")) != 0;
}

static bool read_line(long fd, uintptr_t address, char line[static LINE_LIMIT])
{
    char bytes[512];
    size_t used = 0;
    for (long length; (length = SYS(read, fd, bytes, sizeof bytes)) > 0;)
        for (const char *at = bytes; at < bytes + length; at++) {
            if (*at != '\n') {
                if (used < LINE_LIMIT - 1)
                    line[used++] = *at;
                continue;
            }
            line[used] = '\0';
            used = 0;
            const struct address_range range = range_of(line);
            if (range.start <= address && address < range.end)
                return true;
        }
    return false;
}

/* /proc/self/maps is empty once the main thread has exited. */
static bool find_line(uintptr_t address, char line[static LINE_LIMIT])
{
    const long fd = SYS(openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool found = read_line(fd, address, line);
    SYS(close, fd);
    return found;
}

bool address_space_has_file_at(uintptr_t address)
{
    char line[LINE_LIMIT];
    return find_line(address, line) && line_names_file(line);
}

bool address_space_find(uintptr_t address, struct address_range *mapping)
{
    char line[LINE_LIMIT];
    if (!find_line(address, line))
        return false;
    *mapping = range_of(line);
    return true;
}
