/* Writes allocdiff's own records to the end of a dump. */
#include "run/record/append.h"

#include "base/json.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS_IN_A_RECORD = 64 };

struct error *append_record(const char *path, json_t *record)
{
    char *dumped = json_dumps(record, JSON_COMPACT);
    if (!dumped)
        out_of_memory();
    char *line = text_format("%s\n", dumped);
    free(dumped);
    json_decref(record);
    errno = ENOSPC;
    const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    const bool written = fd >= 0 && write(fd, line, strlen(line)) == (ssize_t)strlen(line);
    const int error = errno;
    if (fd >= 0)
        close(fd);
    mem_free(line);
    return written ? NULL
                   : error_new("%s: cannot be added to: %s; check the disk and the permissions", path,
                               strerror(error));
}

struct error *append_status(const char *path, struct ending ending, bool under_shell, const char *session)
{
    return append_record(
        path, json_pack("{ss sI sb ss?}", "type", "status", ending.kind == END_SIGNAL ? "signal" : "exit",
                        (json_int_t)ending.number, "shell", under_shell, "sitting", session));
}

static json_t *frame_json(const struct frame *frame)
{
    json_t *locations = json_array();
    EACH(at, frame->locations)
        json_array_append_new(locations, json_pack("[oooo*]", json_text(at->function), json_text(at->file),
                                                   json_figure(at->line),
                                                   at->signature ? json_integer(at->signature) : NULL));
    return json_pack("[Ioo]", (json_int_t)frame->offset, json_text(frame->symbol), locations);
}

static json_t *type_json(const struct sized_type *type)
{
    return json_pack("[oooo]", json_text(type->name), json_figure(type->size), json_text(type->file),
                     json_figure(type->line));
}

static struct error *append_module(const char *path, const struct module *module)
{
    for (size_t frame = 0, type = 0, unit = 0;
         frame < module->frames.count || type < module->types.count || unit < module->units.count;) {
        json_t *frames = json_array(), *types = type < module->types.count ? json_array() : NULL;
        for (; frame < module->frames.count && json_array_size(frames) < ROWS_IN_A_RECORD; frame++)
            if (module->frames.at[frame]->locations.count > 0 || module->frames.at[frame]->is_renamed)
                json_array_append_new(frames, frame_json(module->frames.at[frame]));
        for (; type < module->types.count && json_array_size(types) < ROWS_IN_A_RECORD; type++)
            json_array_append_new(types, type_json(&module->types.at[type]));
        json_t *units = unit < module->units.count ? json_array() : NULL;
        for (; unit < module->units.count && json_array_size(units) < ROWS_IN_A_RECORD; unit++)
            json_array_append_new(units, json_text(module->units.at[unit]));
        TRY(append_record(path, json_pack("{ss so so so so* so* so*}", "type", "sources", "path",
                                          json_text(module->path), "buildId", json_text(module->build_id),
                                          "frames", frames, "types", types, "units", units, "missing",
                                          module->missing ? json_text(module->missing) : NULL)));
    }
    return NULL;
}

struct error *append_sources(const char *path, const struct stack_table *stack_table)
{
    EACH(module, stack_table->modules)
        if ((*module)->has_sources)
            TRY(append_module(path, *module));
    return NULL;
}
