/* Reads the records about a process's start, its faults and its end. */
#include "base/text.h"
#include "load/dump/records.h"

static const char *copied(struct fields *fields, const char *key)
{
    return text_copy(field_text(fields, key));
}

static struct host read_host(struct fields *outer)
{
    struct fields fields = {json_object_get(outer->object, "host"), NULL};
    const struct host host = {.name = copied(&fields, "name"),
                              .processor = copied(&fields, "processor"),
                              .architecture = copied(&fields, "architecture"),
                              .kernel = copied(&fields, "kernel"),
                              .logical_cores = field_count(&fields, "logicalCores")};
    if (fields.bad)
        field_reject(outer, "host");
    return host;
}

static const struct conditions *read_conditions(struct fields *fields, bool is_first)
{
    struct conditions *conditions =
        NEW(struct conditions, .command_digest = copied(fields, "commandDigest"),
            .directory = copied(fields, "directory"), .environment = copied(fields, "environment"),
            .libc = copied(fields, "libc"), .allocator = copied(fields, "allocator"),
            .randomized = field_flag(fields, "randomized"), .terminal = field_flag(fields, "terminal"),
            .pin_time = field_flag(fields, "pinTime"), .pin_random = field_flag(fields, "pinRandom"));
    const json_t *command = field_array(fields, "command");
    for (size_t i = 0; i < json_array_size(command); i++)
        if (json_is_string(json_array_get(command, i)))
            PUSH(conditions->command, text_copy(json_string_value(json_array_get(command, i))));
    if (is_first)
        conditions->host = read_host(fields);
    return conditions;
}

void read_start(struct dump *dump, struct image *image, struct fields *fields)
{
    const char *stacks = field_text(fields, "stacks"), *parent = field_text_or_null(fields, "forkedFrom");
    image = &NEW(struct image_parser)->image;
    *image = (struct image){.id = copied(fields, "image"),
                            .name = copied(fields, "name"),
                            .pid = field_count(fields, "pid"),
                            .signal = field_count_or(fields, "signal", 0),
                            .stacks = text_same(stacks, "waste")  ? STACKS_WASTE
                                      : text_same(stacks, "live") ? STACKS_LIVE
                                      : text_same(stacks, "on")   ? STACKS_ON
                                                                  : STACKS_OFF,
                            .is_first = field_flag(fields, "first"),
                            .is_tool = field_flag(fields, "tool")};
    if (image->is_first != (dump->images.count == 0))
        field_reject(fields, "first");
    if (!parent) {
        image->executed = copied(fields, "executed");
        image->conditions = read_conditions(fields, image->is_first);
    } else if ((image->parent = map_get(&dump->images_by_id, parent))) {
        image->conditions = image->parent->conditions;
    } else {
        field_reject(fields, "forkedFrom");
    }
    PUSH(image->parts, NEW(struct window_part, .image = image, .figures.ops = UNKNOWN));
    void **slot = map_slot(&dump->images_by_id, image->id);
    if (*slot)
        field_reject(fields, "image");
    *slot = image;
    read_origin(dump, image, fields);
    PUSH(dump->images, image);
}

void read_fault(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    PUSH(image->faults, (struct fault){copied(fields, "kind"), copied(fields, "detail")});
}

void read_begun(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    image->first_window = copied(fields, "window");
}

void read_label(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    struct label *label = NEW(struct label, .name = copied(fields, "name"), .ops = field_count(fields, "ops"),
                              .problem = text_copy(field_text_or_null(fields, "problem")),
                              .measurement = text_copy(field_text_or_null(fields, "measurement")));
    if (label->ops == 0)
        field_reject(fields, "ops");
    *map_slot(&image->labels, copied(fields, "window")) = label;
}

struct ending read_ending(struct fields *fields)
{
    const int64_t status = field_count_or(fields, "exit", -1), signal = field_count_or(fields, "signal", 0);
    const char *target = field_text_or_null(fields, "exec");
    if (status > 255 || signal > 127)
        field_reject(fields, status > 255 ? "exit" : "signal");
    if (status >= 0)
        return (struct ending){END_EXIT, status, NULL};
    if (signal > 0)
        return (struct ending){END_SIGNAL, signal, NULL};
    return (struct ending){target ? END_EXEC : END_NONE, 0, text_copy(target)};
}

void read_status(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)image;
    dump->status = read_ending(fields);
    dump->under_shell = field_flag(fields, "shell");
    dump->session = text_copy(field_text_or_null(fields, "sitting"));
}
