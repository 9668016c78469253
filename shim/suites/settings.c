/* Reads the file of settings, and steps through it. */
#include "suites/settings.h"

#include "base/memory.h"
#include "process/test_role.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char *file_start, *file_end;

void settings_load(void)
{
    const long fd = SYS(openat, AT_FDCWD, test_role_variable() + ROLE_LENGTH, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    const long size = SYS(lseek, fd, 0, SEEK_END);
    /* Two more zero bytes end a last setting that is cut short. */
    char *text = size > 0 ? arena_alloc((size_t)size + 2) : NULL;
    if (text && SYS(pread64, fd, text, size, 0) == size) {
        file_start = text;
        file_end = text + size;
    }
    SYS(close, fd);
}

bool settings_next(struct setting *setting)
{
    const char *key = setting->key ? setting->value + strlen(setting->value) + 1 : file_start;
    if (key >= file_end)
        return false;
    *setting = (struct setting){key, key + strlen(key) + 1};
    return true;
}

bool settings_next_of(struct setting *setting, const char *key)
{
    while (settings_next(setting))
        if (strcmp(setting->key, key) == 0)
            return true;
    return false;
}
