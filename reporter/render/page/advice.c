/* Turns causes and findings into entries that name a place, and the windows in which it matters. */
#include "render/page/advice.h"

#include "base/text.h"
#include "model/report.h"
#include "render/json_parts.h"
#include "render/listing_findings.h"
#include "render/phrases.h"

enum { EDIT_SHOWN = 200 };

enum weight page_weight_of(enum axis axis)
{
    return axis == AXIS_BYTES  ? WEIGHT_BYTES
           : axis == AXIS_NET  ? WEIGHT_NET
           : axis == AXIS_PEAK ? WEIGHT_PEAK
                               : WEIGHT_ALLOCS;
}

static json_t *plain_json(const char *text)
{
    return json_text(text ? text_plain(text) : NULL);
}

/* The amount on the cause's own axis comes first. */
static json_t *amounts_json(const struct cause *cause)
{
    static const char *const units[SITE_AXES] = {"allocs", "B", "B held", "B at peak"};
    const bool is_measured[SITE_AXES] = {true, true, cause->has_net, cause->has_peak};
    json_t *amounts = json_array();
    for (enum axis axis = 0; axis < (enum axis)SITE_AXES; axis++) {
        const long double amount = cause_amount(&cause->amounts, axis);
        if (is_measured[axis] && amount != 0)
            json_array_insert_new(amounts, axis == cause->axis ? 0 : json_array_size(amounts),
                                  json_sprintf("%s %s", number_signed(amount), units[axis]));
    }
    return amounts;
}

static json_t *edit_json(const struct edit *edit)
{
    if (!edit)
        return json_null();
    return json_pack("{so sI so sb}", "path", plain_json(edit->path), "line", (json_int_t)edit->line, "text",
                     plain_json(text_cut(edit->text, EDIT_SHOWN)), "isRemoved", edit->side == BASE);
}

static json_t *cause_json(const struct cause *cause, struct page_code *code, const struct map *row_numbers)
{
    const struct origin *origin = cause->origin;
    json_t *chain = json_array(), *moved = json_array();
    for (size_t i = 0; i < origin->chain.count && i < CALLERS_KEPT; i++)
        json_array_append_new(
            chain, json_integer((json_int_t)page_code_place(code, origin->side, origin->chain.at[i])));
    EACH(window, cause->windows) {
        const uintptr_t number = (uintptr_t)map_pair_get(row_numbers, (uintptr_t)window->row, 0);
        json_array_append_new(moved, json_pack("[Io]", (json_int_t)number,
                                               json_exact(cause_amount(&window->amounts, cause->axis))));
    }
    const char *mark = origin->mark == MARK_LINE       ? "changed here"
                       : origin->mark == MARK_FUNCTION ? "function changed"
                                                       : NULL;
    json_t *entry = json_pack("{so so so si ss* so so}", "amounts", amounts_json(cause), "chain", chain,
                              "windows", moved, "weight", page_weight_of(cause->axis), "mark", mark, "edit",
                              edit_json(origin->edit), "operation", plain_json(origin->operation));
    SET(entry, "isInBase", json_boolean(origin->side == BASE));
    if (origin->allocator)
        SET(entry, "allocator",
            json_integer((json_int_t)page_code_place(code, origin->side, origin->allocator)));
    return entry;
}

json_t *page_causes(const struct report *report, struct page_code *code)
{
    json_t *entries = json_array();
    if (!report->explanation.causes)
        return entries;
    struct map row_numbers = {0};
    for (size_t i = 0; i < report->verdict->rows.count; i++)
        *map_pair_slot(&row_numbers, (uintptr_t)report->verdict->rows.at[i], 0) = (void *)i;
    EACH(cause, report->explanation.causes->list)
        json_array_append_new(entries, cause_json(cause, code, &row_numbers));
    map_free(&row_numbers);
    return entries;
}

static json_t *finding_json(const struct listing *listing, const struct finding *finding,
                            struct page_code *code)
{
    json_t *chain = json_array();
    for (struct cursor at = finding->cursor; at.stack && json_array_size(chain) < CALLERS_KEPT;
         at = cursor_caller(at))
        json_array_append_new(chain,
                              json_integer((json_int_t)page_code_place(code, HEAD, cursor_source(at))));
    json_int_t window = 0;
    while (listing->windows.at[window].window != finding->window)
        window++;
    const enum weight weight = finding->kind == FINDING_TEMPORARY ? WEIGHT_TEMPORARY
                               : finding->kind == FINDING_LEAK    ? WEIGHT_NET
                                                                  : WEIGHT_ALLOCS;
    const char *count = text_format("%s %s", number_visible(finding->count),
                                    finding->kind == FINDING_LEAK ? "blocks" : "allocs");
    return json_pack("{s[s] so s[[II]] si so so}", "amounts", count, "chain", chain, "windows", window,
                     (json_int_t)finding->count, "weight", weight, "text", json_text(finding_text(finding)),
                     "cure", json_text(finding_cure(finding)));
}

json_t *page_findings(const struct listing *listing, struct page_code *code)
{
    json_t *entries = json_array();
    EACH(finding, listing->findings)
        json_array_append_new(entries, finding_json(listing, finding, code));
    return entries;
}
