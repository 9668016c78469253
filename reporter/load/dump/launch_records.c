/* The records that tie processes together: who started which, and whose descendants they are. */
#include "base/text.h"
#include "load/dump/records.h"

static const char *copied_or_null(struct fields *fields, const char *key)
{
    return text_copy(field_text_or_null(fields, key));
}

static window_ids read_window_ids(struct fields *fields)
{
    window_ids ids = {0};
    const json_t *list = json_object_get(fields->object, "windows");
    for (size_t i = 0; i < json_array_size(list); i++)
        PUSH(ids, element_count(fields, "windows", list, i));
    return ids;
}

static struct image **latest_image(struct dump *dump, int64_t pid)
{
    return (struct image **)map_pair_slot(&dump->images_by_pid, (uint64_t)pid, 0);
}

void read_origin(struct dump *dump, struct image *image, struct fields *fields)
{
    image->index = dump->images.count;
    image->position = dump->record_count;
    image->forked_in = read_window_ids(fields);
    image->shell_command = copied_or_null(fields, "shellCommand");
    image->parent_pid = image->parent ? image->parent->parent_pid : field_count_or(fields, "ppid", UNKNOWN);
    if (!image->parent && image->parent_pid > 0)
        image->parent_process = *latest_image(dump, image->parent_pid);
    *latest_image(dump, image->pid) = image;
}

static struct launch *new_launch(enum launch_kind kind, const struct dump *dump, const struct image *image,
                                 struct fields *fields)
{
    const bool has_program = kind == LAUNCH_EXEC || kind == LAUNCH_SPAWN;
    return NEW(struct launch, .kind = kind, .by = image, .position = dump->record_count,
               .pid = kind == LAUNCH_SPAWN  ? field_count(fields, "pid")
                      : kind == LAUNCH_EXEC ? image->pid
                                            : 0,
               .target = has_program ? text_copy(field_text(fields, "target")) : NULL,
               .path = copied_or_null(fields, "path"),
               .shell_command = copied_or_null(fields, "shellCommand"),
               .failed = field_flag(fields, "failed"), .without_shim = field_flag(fields, "withoutShim"),
               .windows = read_window_ids(fields));
}

void read_exec(struct dump *dump, struct image *image, struct fields *fields)
{
    image->exec = new_launch(LAUNCH_EXEC, dump, image, fields);
}

void read_spawn(struct dump *dump, struct image *image, struct fields *fields)
{
    PUSH(dump->launches, new_launch(LAUNCH_SPAWN, dump, image, fields));
}

void read_fork(struct dump *dump, struct image *image, struct fields *fields)
{
    PUSH(dump->launches, new_launch(LAUNCH_FORK, dump, image, fields));
}

void read_shell(struct dump *dump, struct image *image, struct fields *fields)
{
    PUSH(dump->launches, new_launch(LAUNCH_SHELL, dump, image, fields));
}

void read_reaped(struct dump *dump, struct image *image, struct fields *fields)
{
    struct image *child = *latest_image(dump, field_count(fields, "pid"));
    const struct ending ending = read_ending(fields);
    /* The pid may have been reused by a process that wrote no start record. */
    if (child && child != image && child->reaped.kind == END_NONE)
        child->reaped = ending;
}

void read_missed(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    const json_t *names = field_array(fields, "variables");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_is_string(json_array_get(names, i)))
            PUSH(image->missed_variables, text_copy(json_string_value(json_array_get(names, i))));
}

void read_toggle(struct dump *dump, struct image *image, struct fields *fields)
{
    const int64_t request = field_count_or(fields, "request", 0);
    if (request)
        image->answer =
            (struct answer){request, copied_or_null(fields, "window"),
                            text_same(field_text(fields, "action"), "refuse"), dump->record_count};
}

void read_descendant(struct dump *dump, struct image *image, struct fields *fields)
{
    const struct descendant read = {.owner = image,
                                    .owner_window = text_copy(field_text(fields, "window")),
                                    .name = text_copy(field_text(fields, "name")),
                                    .window = copied_or_null(fields, "itsWindow"),
                                    .problem = copied_or_null(fields, "problem")};
    const char *id = field_text_or_null(fields, "itsImage");
    struct image *its_image = id ? map_get(&dump->images_by_id, id) : NULL;
    if (!its_image && (id || read.window || !read.problem)) {
        field_reject(fields, "itsImage");
        return;
    }
    struct descendant *descendant = read.window ? map_get(&its_image->companion_windows, read.window) : NULL;
    if (!descendant) {
        descendant = NEW(struct descendant);
        PUSH(dump->descendants, descendant);
    }
    *descendant = read;
    descendant->image = its_image;
    if (read.window)
        *map_slot(&its_image->companion_windows, read.window) = descendant;
}
