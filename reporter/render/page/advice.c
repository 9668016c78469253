/* Turns causes and findings into entries that name a place, and the windows in which it matters. */
#include "render/page/advice.h"

#include "base/text.h"
#include "model/report.h"
#include "render/json_parts.h"
#include "render/wording/cause_text.h"
#include "render/wording/decision_text.h"
#include "render/wording/listing_findings.h"
#include "render/wording/phrases.h"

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

/* Lists the amounts that were measured and are not zero, starting with that on the axis `first`. */
static json_t *amounts_json(const struct cause_amounts *amounts, enum axis first, bool has_net, bool has_peak)
{
    const bool is_measured[SITE_AXES] = {true, true, has_net, has_peak};
    json_t *texts = json_array();
    EACH_SITE_AXIS(axis) {
        const long double amount = cause_amount(amounts, axis);
        if (is_measured[axis] && amount != 0)
            json_array_insert_new(texts, axis == first ? 0 : json_array_size(texts),
                                  json_text(origin_text_amount(number_signed(amount), axis)));
    }
    return texts;
}

static json_t *place_json(struct page_code *code, enum side side, const struct source_frame *source)
{
    return json_integer((json_int_t)page_code_place(code, side, source));
}

static json_t *edit_json(const struct edit *edit)
{
    if (!edit || !edit->path || !edit->text)
        return json_null();
    return json_pack("{so sI so sb}", "path", plain_json(edit->path), "line", (json_int_t)edit->line, "text",
                     plain_json(text_cut(edit->text, EDIT_SHOWN)), "isRemoved", edit->side == BASE);
}

/* Says how much of a cause is waste of each kind. */
static json_t *evidence_json(const struct report *report, const struct cause *cause)
{
    strings lines = {0};
    if (cause_text_evidence(report, cause))
        PUSH(lines, text_plain(cause_text_evidence(report, cause)));
    for (enum waste_kind kind = 0; kind < WASTE_KINDS; kind++) {
        const struct new_waste *waste = &cause->waste[kind];
        const bool is_all = waste == cause_waste(cause) && waste->allocs == cause->amounts.allocs;
        const enum axis axis = waste->allocs > 0 ? AXIS_ALLOCS : AXIS_BYTES;
        if (waste->example && !is_all)
            PUSH(lines,
                 text_format("New waste of the kind %s: %s. %s", waste_kind_names[kind],
                             origin_text_amount(
                                 number_visible(axis == AXIS_ALLOCS ? waste->allocs : waste->bytes), axis),
                             waste == cause_waste(cause) ? "" : waste_cure(waste->example)));
    }
    return json_texts(&lines);
}

static void set_kind(json_t *entry, const struct report *report, const struct cause *cause,
                     struct page_code *code)
{
    /* Without evidence of waste, "more" would suggest that none was found. */
    if (cause->kind == CAUSE_FALL || !cause->windows.at->blame->has_waste)
        return;
    const struct new_waste *waste = cause_waste(cause);
    SET(entry, "kind", json_string(cause_kind_name(cause->kind)));
    SET(entry, "evidence", evidence_json(report, cause));
    /* The cure for a rise that is no waste is to accept it, which is needless if it already passes. */
    if (waste || !decision_text_outcome(report, cause))
        SET(entry, "cure", plain_json(cause_text_cure(cause)));
    if (waste && waste->original)
        SET(entry, "original", json_pack("[o]", place_json(code, HEAD, waste->original)));
}

static json_t *cause_json(const struct report *report, const struct cause *cause, struct page_code *code,
                          const struct map *row_numbers)
{
    const struct origin *origin = cause->origin;
    json_t *chain = json_array(), *moved = json_array();
    for (size_t i = 0; i < origin->chain.count && i < CALLERS_KEPT; i++)
        json_array_append_new(chain, place_json(code, origin->side, origin->chain.at[i]));
    EACH(window, cause->windows) {
        const uintptr_t number = (uintptr_t)map_pair_get(row_numbers, window->row->index, 0);
        json_array_append_new(moved, json_pack("[Io]", (json_int_t)number,
                                               json_exact(cause_amount(&window->amounts, cause->axis))));
    }
    const char *mark = origin->mark == MARK_LINE       ? "changed here"
                       : origin->mark == MARK_FUNCTION ? "function changed"
                                                       : NULL;
    json_t *entry =
        json_pack("{so so so si ss* so so}", "amounts",
                  amounts_json(&cause->amounts, cause->axis, cause->has_net, cause->has_peak), "chain", chain,
                  "windows", moved, "weight", page_weight_of(cause->axis), "mark", mark, "edit",
                  edit_json(origin->edit), "operation", plain_json(origin->operation));
    SET(entry, "isInBase", json_boolean(origin->side == BASE));
    if (origin->allocator)
        SET(entry, "allocator", place_json(code, origin->allocator_side, origin->allocator));
    SET(entry, "declaration", edit_json(origin->declaration));
    SET(entry, "outcome", json_text(decision_text_outcome(report, cause)));
    set_kind(entry, report, cause, code);
    return entry;
}

json_t *page_causes(const struct report *report, struct page_code *code)
{
    json_t *entries = json_array();
    if (!report->explanation.causes)
        return entries;
    /* The causes may refer to the rows of an earlier verdict, which the gate has copied and reordered. */
    struct map row_numbers = {0};
    for (size_t i = 0; i < report->verdict->rows.count; i++)
        *map_pair_slot(&row_numbers, report->verdict->rows.at[i]->index, 0) = (void *)i;
    EACH(cause, report->explanation.causes->list)
        json_array_append_new(entries, cause_json(report, cause, code, &row_numbers));
    map_free(&row_numbers);
    return entries;
}

json_t *page_rest(const struct report *report)
{
    const struct causes *causes = report->explanation.causes;
    if (!causes)
        return json_array();
    const struct cause *first = causes->list.at;
    return amounts_json(&causes->rest, first->axis, first->has_net,
                        first->has_peak && first->explains[AXIS_PEAK]);
}

/* The place of a cursor, and then those of its callers. */
static json_t *chain_json(struct page_code *code, struct cursor cursor)
{
    json_t *chain = json_array();
    for (; cursor.stack && json_array_size(chain) < CALLERS_KEPT; cursor = cursor_caller(cursor))
        json_array_append_new(chain, place_json(code, HEAD, cursor_source(cursor)));
    return chain;
}

static json_t *saving_json(const struct finding *finding)
{
    strings texts = {0};
    if (finding->waste.allocs > 0)
        PUSH(texts, origin_text_amount(number_visible(finding->waste.allocs), AXIS_ALLOCS));
    if (finding->waste.bytes > 0)
        PUSH(texts, origin_text_amount(number_visible(finding->waste.bytes), AXIS_BYTES));
    PUSH(texts, finding->share < 0.005 ? "<1%" : text_format("%.0f%%", 100 * finding->share));
    return json_texts(&texts);
}

static json_t *finding_json(const struct listing *listing, const struct finding *finding,
                            struct page_code *code, const struct map *window_numbers)
{
    const struct waste *waste = &finding->waste;
    json_t *shares = json_array();
    EACH(share, finding->windows) {
        const uintptr_t number = (uintptr_t)map_pair_get(window_numbers, (uintptr_t)share->window, 0);
        json_array_append_new(shares,
                              json_pack("[II]", (json_int_t)number,
                                        (json_int_t)(waste->allocs > 0 ? share->allocs : share->bytes)));
    }
    const enum weight weight = waste->kind == WASTE_LEAK ? WEIGHT_NET
                               : waste->allocs > 0       ? WEIGHT_ALLOCS
                                                         : WEIGHT_BYTES;
    json_t *entry =
        json_pack("{so so so si ss s[o] so}", "amounts", saving_json(finding), "chain",
                  chain_json(code, finding->cursor), "windows", shares, "weight", weight, "kind",
                  waste_kind_names[waste->kind], "evidence", plain_json(finding_evidence(listing, finding)),
                  "cure", plain_json(waste_cure(waste)));
    if (finding->original.stack)
        SET(entry, "original", chain_json(code, finding->original));
    return entry;
}

json_t *page_findings(const struct listing *listing, struct page_code *code)
{
    struct map window_numbers = {0};
    uintptr_t number = listing->total ? 1 : 0; /* the total is the page's first window */
    EACH(listed, listing->windows)
        *map_pair_slot(&window_numbers, (uintptr_t)listed->window, 0) = (void *)number++;
    json_t *entries = json_array();
    EACH(finding, listing->findings)
        json_array_append_new(entries, finding_json(listing, finding, code, &window_numbers));
    map_free(&window_numbers);
    return entries;
}
