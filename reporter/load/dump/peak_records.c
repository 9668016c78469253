/* Reads history records and the lifetimes of sites, and checks that no sum of their figures can overflow. */
#include "load/dump/peak_records.h"

#include <string.h>

/* The shim's own, with the start and the peak that are added here, are no more than 512. */
enum { POINT_LIMIT = 510 };

/* Places in a row of `lifetimes`, which ends after its last figure that is not 0. */
enum { TEMPORARY = 2, REALLOCS = 4 };

static int128 magnitude(int64_t figure)
{
    return figure < 0 ? -(int128)figure : figure;
}

/* An element that is a stack's id, as an index into the stack table. 0 stays 0. */
static uint32_t element_stack(const struct image *image, struct fields *fields, const char *key,
                              const json_t *array, size_t index)
{
    const int64_t id = element_count(fields, key, array, index);
    if (id > parser_of(image)->stacks_by_id.count)
        field_reject(fields, key);
    return id > 0 && !fields->bad ? parser_of(image)->stacks_by_id.at[id - 1] : 0;
}

static void read_observations(const struct image *image, struct site_group *group, struct fields *fields)
{
    const json_t *rows = json_object_get(fields->object, "waste") ? field_array(fields, "waste") : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const struct observation observation = {.stack = element_stack(image, fields, "waste", row, 0),
                                                .seen = (uint32_t)element_count(fields, "waste", row, 1),
                                                .blocks = element_count(fields, "waste", row, 2),
                                                .bytes = element_count(fields, "waste", row, 3),
                                                .unwritten_bytes = element_count(fields, "waste", row, 4),
                                                .most_written = element_count(fields, "waste", row, 5),
                                                .size = element_count(fields, "waste", row, 6),
                                                .original = element_stack(image, fields, "waste", row, 7),
                                                .successor = element_stack(image, fields, "waste", row, 8),
                                                .end = element_stack(image, fields, "waste", row, 9)};
        if (!observation.stack)
            field_reject(fields, "waste");
        group->volume += (int128)observation.blocks + observation.bytes + observation.unwritten_bytes;
        PUSH(group->observations, observation);
    }
}

void read_lifetimes(struct image *image, struct site_group *group, struct fields *fields)
{
    read_observations(image, group, fields);
    if (!json_object_get(fields->object, "lifetimes")) {
        image->lacks_lifetimes = true;
        return;
    }
    const json_t *rows = field_array(fields, "lifetimes");
    if (json_array_size(rows) != group->sites.count)
        field_reject(fields, "lifetimes");
    EACH(site, group->sites) {
        const json_t *row = json_array_get(rows, (size_t)(site - group->sites.at));
        site->temporary =
            json_array_size(row) > TEMPORARY ? element_count(fields, "lifetimes", row, TEMPORARY) : 0;
        site->reallocs =
            json_array_size(row) > REALLOCS ? element_count(fields, "lifetimes", row, REALLOCS) : 0;
        group->volume += (int128)site->temporary + site->reallocs;
    }
}

static void read_changes(const struct image *image, struct fields *fields, const char *key,
                         held_changes *changes)
{
    const json_t *list = json_object_get(fields->object, key) ? field_array(fields, key) : NULL;
    for (size_t i = 0; i < json_array_size(list); i += 2)
        PUSH(*changes, (struct held_change){element_stack(image, fields, key, list, i),
                                            element_signed(fields, key, list, i + 1)});
}

static struct heap_history *read_points(struct fields *fields)
{
    struct heap_history *history =
        NEW(struct heap_history, .ops = field_count(fields, "ops"), .peak_at = field_count(fields, "peakAt"));
    const json_t *list = field_array(fields, "points");
    if (json_array_size(list) / 2 > POINT_LIMIT)
        field_reject(fields, "points");
    struct heap_point point = {0};
    PUSH(history->points, point);
    for (size_t i = 0; i < json_array_size(list) && !fields->bad; i += 2) {
        if (__builtin_add_overflow(point.bytes, element_count(fields, "points", list, i), &point.bytes) ||
            __builtin_add_overflow(point.change_end, element_count(fields, "points", list, i + 1),
                                   &point.change_end))
            field_reject(fields, "points");
        PUSH(history->points, point);
    }
    return history;
}

/* A history follows its window's record. Only its first record names the window. */
void read_history(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    const size_t count = parser_of(image)->unsealed_parts.count;
    struct window_part *part = count > 0 ? parser_of(image)->unsealed_parts.at[count - 1] : NULL;
    const int64_t window = field_count_or(fields, "window", UNKNOWN);
    if (!part || (part->history ? window != UNKNOWN : window != part->id)) {
        field_reject(fields, "window");
        return;
    }
    if (!part->history)
        part->history = read_points(fields);
    read_changes(image, fields, "held", &part->history->at_peak);
    read_changes(image, fields, "changes", &part->history->changes);
}

static bool sums_fit(const held_changes *changes)
{
    int128 volume = 0;
    EACH(change, *changes)
        volume += magnitude(change->bytes);
    return volume <= INT64_MAX;
}

/* The peak comes straight after an allocation, so it is the first moment with its number of bytes. */
static void add_peak_point(struct heap_history *history)
{
    struct heap_point peak = {.bytes = history->peak_at};
    EACH(held, history->at_peak)
        peak.net += held->bytes;
    uint32_t index = 0;
    while (index < history->points.count && history->points.at[index].bytes < peak.bytes)
        peak.change_end = history->points.at[index++].change_end;
    history->peak_point = index;
    const uint32_t later = history->points.count - index;
    if (later > 0 && history->points.at[index].bytes == peak.bytes &&
        history->points.at[index].net == peak.net)
        return;
    PUSH(history->points, peak);
    memmove(&history->points.at[index + 1], &history->points.at[index], later * sizeof peak);
    history->points.at[index] = peak;
}

void history_commit(struct window_part *part, struct fields *seal)
{
    struct heap_history *history = part->history;
    if (!history)
        return;
    if (!sums_fit(&history->changes) || !sums_fit(&history->at_peak) ||
        history->points.at[history->points.count - 1].change_end != history->changes.count) {
        field_reject(seal, "history");
        return;
    }
    int64_t net = 0;
    size_t next = 0;
    EACH(point, history->points) {
        while (next < point->change_end)
            net += history->changes.at[next++].bytes;
        point->net = net;
    }
    add_peak_point(history);
}
