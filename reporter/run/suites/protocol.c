/* Writes and reads the file of settings: keys and values, each ended by a zero byte. */
#include "run/suites/protocol.h"

#include "base/files.h"
#include "base/text.h"
#include "run/suites/framework.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { SETTINGS_LIMIT = 1 << 30 };

static const char *settings_path(const struct recorder *recorder)
{
    return path_absolute(text_format("%s/tests", recorder->scratch));
}

static void write_setting(FILE *out, const char *key, const char *value)
{
    fprintf(out, "%s%c%s%c", key, 0, value, 0);
}

struct error *protocol_select(const struct recorder *recorder, const strings *names)
{
    const char *path = settings_path(recorder);
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return error_new("/proc/self/exe: %s, and --tests needs allocdiff's own path; mount /proc",
                         strerror(errno));
    FILE *out = fopen(path, "we");
    if (!out)
        return error_new("%s: cannot be written: %s; check TMPDIR", path, strerror(errno));
    write_setting(out, "program", program);
    EACH(glob, recorder->settings.test_globs)
        write_setting(out, "glob", *glob);
    for (const struct framework *const *framework = frameworks; *framework; framework++) {
        write_setting(out, "framework", (*framework)->name);
        write_setting(out, "marker", (*framework)->marker);
        for (const struct boundary *boundary = (*framework)->boundaries; boundary->kind; boundary++)
            write_setting(out, boundary->kind, boundary->symbol);
    }
    EACH(window, *names)
        write_setting(out, "only", *window);
    const bool has_failed = ferror(out);
    return fclose(out) != 0 || has_failed
               ? error_new("%s: cannot be written: %s; check TMPDIR", path, strerror(errno))
               : NULL;
}

struct error *protocol_prepare(struct recorder *recorder)
{
    PUSH(recorder->settings.variables,
         text_format("COUNTALLOC_TESTS=" ROLE_SEARCH "%s", environment_pad_path(settings_path(recorder))));
    return protocol_select(recorder, &(strings){0});
}

struct error *protocol_read_selection(const char *variable, struct map *names)
{
    char *text;
    size_t length;
    TRY(file_read(variable + ROLE_LENGTH, SETTINGS_LIMIT, &text, &length));
    for (char *key = text, *value; key < text + length && (value = key + strlen(key) + 1) < text + length;
         key = value + strlen(value) + 1)
        if (text_same(key, "only"))
            *map_slot(names, value) = value;
    return NULL;
}
