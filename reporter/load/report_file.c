/* Copies the few fields that are kept, and frees the rest of the document. */
#include "load/report_file.h"

#include "base/text.h"

/* A cause may name thousands of windows, and a history has many commits. */
enum { NAMES_KEPT = 10 };

static void shorten(json_t *array, size_t limit)
{
    while (json_array_size(array) > limit)
        json_array_remove(array, json_array_size(array) - 1);
}

static void read_totals(const json_t *totals, struct history_commit *commit)
{
    for (enum side side = 0; side < SIDES; side++) {
        const json_t *figures = json_object_get(totals, side == BASE ? "baseline" : "current");
        commit->allocs[side] = json_number_value(json_object_get(figures, "allocs"));
        commit->bytes[side] = json_number_value(json_object_get(figures, "bytes"));
    }
}

struct error *report_file_read(const char *path, size_t cause_limit, struct history_commit *commit)
{
    json_error_t error;
    json_t *document = json_load_file(path, JSON_ALLOW_NUL, &error), *item;
    if (!document)
        return error_new("%s: %s; check that the disk is not full", path, error.text);
    const char *problem = json_string_value(json_object_get(document, "error"));
    commit->problem = problem ? text_copy(problem) : NULL;
    commit->regressed = json_is_true(json_object_get(document, "regressed"));
    commit->accepted =
        json_integer_value(json_object_get(json_object_get(document, "summary"), "accepted")) > 0;
    read_totals(json_object_get(document, "totals"), commit);
    size_t i;
    json_array_foreach(json_object_get(document, "notes"), i, item)
        PUSH(commit->notes, text_copy(json_string_value(item)));
    commit->causes = json_incref(json_object_get(document, "causes"));
    shorten(commit->causes, cause_limit);
    json_array_foreach(commit->causes, i, item) {
        shorten(json_object_get(item, "windows"), NAMES_KEPT);
        shorten(json_object_get(item, "windowDeltas"), NAMES_KEPT);
        shorten(json_object_get(item, "callers"), NAMES_KEPT);
    }
    json_decref(document);
    return NULL;
}
