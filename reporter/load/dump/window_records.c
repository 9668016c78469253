/* Reads the records that hold figures. They are kept in their image, and count only once a checkpoint follows
 * them. */
#include "base/text.h"
#include "load/dump/peak_records.h"

#include <string.h>

/* Ids count up from 0, though a window that is open may be passed over. */
enum { WINDOW_LIMIT = 1 << 24 };

static void read_threads(struct window_part *part, struct fields *fields)
{
    const json_t *rows = field_array(fields, "threads");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = json_string_value(json_array_get(row, 1));
        name = name ? name : "";
        PUSH(part->threads, (struct thread_row){.tid = element_count(fields, "threads", row, 0),
                                                .name = text_same(name, part->image->name) ? part->image->name
                                                                                           : text_copy(name),
                                                .threads = element_count(fields, "threads", row, 2),
                                                .allocs = element_count(fields, "threads", row, 3),
                                                .bytes = element_count(fields, "threads", row, 4),
                                                .frees = element_count(fields, "threads", row, 5),
                                                .net = element_signed(fields, "threads", row, 6)});
    }
}

void read_window(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    struct window_part *part = NEW(struct window_part, .image = image, .id = field_count(fields, "id"),
                                   .misuse = text_copy(field_text_or_null(fields, "misuse")),
                                   .all_threads = !text_same(field_text(fields, "scope"), "thread"),
                                   .is_whole_process = text_same(field_text(fields, "scope"), "process"),
                                   .is_probed = field_count_or(fields, "coldAllocs", -1) >= 0);
    if (part->id >= WINDOW_LIMIT)
        field_reject(fields, "id");
    part->is_for_test =
        part->id > 0 && (part->id == image->outside_id ||
                         map_pair_get(&parser_of(image)->test_numbers, (uint64_t)part->id, 0));
    if (part->id > 0)
        part->name = text_copy(field_text(fields, "name"));
    part->figures = (struct figures){.ops = field_count(fields, "ops"),
                                     .allocs = field_count(fields, "allocs"),
                                     .bytes = field_count(fields, "bytes"),
                                     .frees = field_count(fields, "frees"),
                                     .reallocs = field_count(fields, "reallocs"),
                                     .failed = field_count(fields, "failed"),
                                     .net = field_signed(fields, "netBytes"),
                                     .peak = field_count_or(fields, "peakBytes", UNKNOWN),
                                     .mapped = field_count_or(fields, "mappedBytes", UNKNOWN),
                                     .ns = field_count(fields, "ns"),
                                     .cold_allocs = field_count_or(fields, "coldAllocs", 0),
                                     .cold_bytes = field_count_or(fields, "coldBytes", 0)};
    read_threads(part, fields);
    PUSH(parser_of(image)->unsealed_parts, part);
}

static struct site read_site(const struct image *image, struct site_group *group, struct fields *fields,
                             const json_t *row)
{
    const int64_t stack = element_count(fields, "rows", row, 0);
    struct site site = {.allocs = element_count(fields, "rows", row, 1),
                        .bytes = element_count(fields, "rows", row, 2)};
    if (stack >= 1 && stack <= parser_of(image)->stacks_by_id.count)
        site.stack = parser_of(image)->stacks_by_id.at[stack - 1];
    else
        field_reject(fields, "rows");
    if (json_array_size(row) > 3)
        site.freed_bytes = element_signed(fields, "rows", row, 3);
    if (json_array_size(row) > 4) {
        PUSH(group->sizes, (struct size_summary){
                               element_count(fields, "rows", row, 4), element_count(fields, "rows", row, 5),
                               element_count(fields, "rows", row, 6), element_count(fields, "rows", row, 7)});
        site.sizes = group->sizes.count;
    }
    group->volume += (int128)site.allocs + site.bytes +
                     (site.freed_bytes < 0 ? -(int128)site.freed_bytes : site.freed_bytes);
    return site;
}

void read_sites(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    struct site_group *group = NEW(struct site_group);
    const json_t *windows = field_array(fields, "windows"), *rows = field_array(fields, "rows");
    for (size_t i = 0; i < json_array_size(windows); i++) {
        PUSH(group->windows, element_count(fields, "windows", windows, i));
        if (group->windows.at[i] == 0 || group->windows.at[i] >= WINDOW_LIMIT)
            field_reject(fields, "windows");
    }
    for (size_t i = 0; i < json_array_size(rows); i++)
        PUSH(group->sites, read_site(image, group, fields, json_array_get(rows, i)));
    read_lifetimes(image, group, fields);
    PUSH(parser_of(image)->unsealed_groups, group);
}

/* Where the part with this id is kept. */
static struct window_part **place_of(struct image *image, int64_t id)
{
    while (image->parts.count <= id)
        PUSH(image->parts, NULL);
    return &image->parts.at[id];
}

/* A window's record replaces its last one, while sites only ever add up. */
static void commit_part(struct image *image, struct window_part *part)
{
    struct window_part **place = place_of(image, part->id), *old = *place;
    if (old) {
        part->groups = old->groups;
        part->history = part->history ? part->history : old->history;
        mem_free(old->threads.at);
        mem_free((char *)old->name);
        mem_free(old);
    }
    *place = part;
}

static void seal_group(struct image *image, struct site_group *group)
{
    PUSH(image->parts.at[0]->groups, group);
    EACH(id, group->windows) {
        struct window_part **place = place_of(image, *id);
        if (!*place)
            *place = NEW(struct window_part, .image = image, .id = *id, .figures.ops = UNKNOWN);
        PUSH((*place)->groups, group);
    }
}

/* Totals that were written while the process ran have the sites that it had by then. */
static void copy_sites_so_far(const struct image *image, struct window_part *part)
{
    part->groups = (__typeof__(part->groups)){0};
    EACH(group, image->parts.at[0]->groups)
        PUSH(part->groups, *group);
}

void read_seal(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    EACH(group, parser_of(image)->unsealed_groups)
        seal_group(image, *group);
    EACH(part, parser_of(image)->unsealed_parts) {
        history_commit(*part, fields);
        commit_part(image, *part);
        if ((*part)->is_whole_process && (*part)->id > 0)
            copy_sites_so_far(image, *part);
        for (uint32_t *early = &parser_of(image)->early_groups;
             (*part)->id == image->outside_id && *early > 0;)
            PUSH((*part)->groups, image->parts.at[0]->groups.at[--*early]);
    }
    parser_of(image)->unsealed_parts.count = parser_of(image)->unsealed_groups.count = 0;
    image->ending = read_ending(fields);
    image->is_sealed = true;
    image->checked_leaks = field_flag(fields, "leaksChecked");
    parser_of(image)->mid_seal = false;
}
