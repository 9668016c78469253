/* Checks a dump's header, and passes each record to the function for its type. */
#include "load/dump/reader.h"

#include "base/text.h"
#include "load/dump/peak_records.h"

#include <fcntl.h>
#include <signal.h>

static void read_end(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)image;
    dump->awaits_end = false;
    dump->interrupted_by = field_count_or(fields, "interrupted", 0) % NSIG;
}

static const struct record_type {
    const char *name;
    record_reader *read;
    bool has_image, needs_seal;
} record_types[] = {
    {"window", read_window, true, true},      {"sites", read_sites, true, true},
    {"stacks", read_stacks, true, true},      {"frame", read_frame, true, true},
    {"module", read_module, true, true},      {"seal", read_seal, true, false},
    {"start", read_start, false, false},      {"fault", read_fault, true, false},
    {"function", read_function, true, false}, {"called", read_called, true, false},
    {"inlined", read_inlined, false, false},  {"begun", read_begun, true, false},
    {"spawn", read_spawn, true, false},       {"exec", read_exec, true, false},
    {"fork", read_fork, true, false},         {"shell", read_shell, true, false},
    {"reaped", read_reaped, true, false},     {"missed", read_missed, true, false},
    {"toggle", read_toggle, true, false},     {"descendant", read_descendant, true, false},
    {"label", read_label, true, false},       {"status", read_status, false, false},
    {"history", read_history, true, true},    {"sources", read_sources, false, false},
    {"suite", read_suite, true, false},       {"test", read_test, true, false},
    {"group", read_group, true, false},       {"outside", read_outside, true, false},
    {"end", read_end, false, false},
};

bool dump_is_in_use(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static struct error *cut_off(const struct dump *dump)
{
    return error_new("%s: the dump is cut off; copy it whole, or record the run again on a disk with room",
                     dump->path);
}

static struct error *two_runs(const struct dump *dump, size_t line)
{
    return error_new(
        "%s:%zu: two runs wrote to this file; give each its own COUNTALLOC_OUT, or a folder ending in /",
        dump->path, line);
}

static struct error *read_header(struct dump *dump, struct json_lines *lines)
{
    struct fields fields = {0};
    TRY(json_lines_next(lines, &fields.object));
    if (!fields.object && !lines->has_cut_line)
        return error_new("%s: the file is empty; record the run again, on a disk with room", dump->path);
    if (!fields.object && text_starts(lines->buffer + lines->start, "{\"format\":\"countalloc"))
        return cut_off(dump);
    if (!text_same(field_text_or_null(&fields, "format"), "countalloc"))
        return error_new("%s: not a countalloc dump; check the path", dump->path);
    const int64_t version = field_count(&fields, "version");
    if (version > DUMP_VERSION)
        return error_new(
            "%s: the dump is of version %jd, and this allocdiff reads up to version %d; upgrade allocdiff",
            dump->path, (intmax_t)version, DUMP_VERSION);
    if (field_count_or(&fields, "lost", 0))
        return error_new(
            "%s: a write to the dump failed, so records are missing; make room on the disk and record again",
            dump->path);
    dump->run = text_copy(field_text(&fields, "run"));
    dump->awaits_end = field_count_or(&fields, "finished", 0);
    return fields.bad
               ? error_new("%s:1: the header has a bad \"%s\"; record the run again", dump->path, fields.bad)
               : NULL;
}

static struct error *read_record(struct dump *dump, const json_t *record, size_t line)
{
    struct fields fields = {record, NULL};
    const char *name = json_string_value(json_object_get(record, "type"));
    if (!name && json_object_get(record, "format"))
        return two_runs(dump, line);
    const struct record_type *type = record_types;
    while (type < record_types + LENGTH(record_types) && !text_same(type->name, name))
        type++;
    if (type == record_types + LENGTH(record_types))
        return NULL;

    struct image *image = type->has_image ? map_get(&dump->images_by_id, field_text(&fields, "image")) : NULL;
    const bool foreign = type->read == read_start ? !text_same(field_text(&fields, "run"), dump->run)
                                                  : type->has_image && !image;
    if (foreign && !fields.bad)
        return two_runs(dump, line);
    if (image && type->needs_seal)
        parser_of(image)->mid_seal = true;
    if (!foreign)
        type->read(dump, image, &fields);
    if (fields.bad)
        return error_new("%s:%zu: a %s record has a bad \"%s\"; record the run again", dump->path, line, name,
                         fields.bad);
    return NULL;
}

struct error *dump_read_more(struct dump *dump, struct json_lines *lines)
{
    if (!dump->run)
        TRY(read_header(dump, lines));
    for (;;) {
        const json_t *record;
        TRY(json_lines_next(lines, &record));
        if (!record)
            return NULL;
        dump->record_count++;
        TRY(read_record(dump, record, lines->number));
    }
}

static struct error *read_records(struct dump *dump, struct json_lines *lines)
{
    /* This is asked before reading, because a writer that is there now may finish its record and be gone
     * afterwards. */
    const bool in_use = dump_is_in_use(lines->fd);
    TRY(dump_read_more(dump, lines));
    bool unfinished = lines->has_cut_line;
    EACH(image, dump->images) {
        unfinished |= parser_of(*image)->mid_seal;
        mem_free(parser_of(*image)->stacks_by_id.at);
        mem_free(parser_of(*image)->unsealed_parts.at);
        map_free(&parser_of(*image)->test_numbers);
    }
    return dump->images.count == 0 || dump->awaits_end || (unfinished && !in_use) ? cut_off(dump) : NULL;
}

struct error *dump_read(const char *path, struct stack_table *stack_table, struct dump **dump)
{
    struct json_lines lines;
    TRY(json_lines_open(&lines, path));
    *dump = NEW(struct dump, .path = path, .stack_table = stack_table);
    struct error *error = read_records(*dump, &lines);
    json_lines_close(&lines);
    return error;
}
