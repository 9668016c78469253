/* Writes the head of the report as one document, and then its windows one at a time. */
#include "render/page/summary.h"

#include "base/text.h"
#include "model/report.h"
#include "render/history/json.h"
#include "render/history/phrases.h"
#include "render/json_parts.h"
#include "render/listing_text.h"
#include "render/page/advice.h"
#include "render/wording/decision_text.h"
#include "render/wording/details.h"
#include "render/wording/phrases.h"
#include "render/wording/waste_text.h"

enum { COMMAND_SHOWN = 200 };

static json_t *plain_texts_json(const strings *texts)
{
    json_t *plain = json_array();
    EACH(text, *texts)
        json_array_append_new(plain, json_text(text_plain(*text)));
    return plain;
}

static json_t *summary_new(const char *kind, const char *title, const char *subtitle, const char *tone,
                           const strings *notes)
{
    return json_pack("{ss ss so ss so s[] s[] si}", "kind", kind, "title", title, "subtitle",
                     json_text(subtitle), "tone", tone, "notes", plain_texts_json(notes), "columns", "advice",
                     "weight", WEIGHT_ALLOCS);
}

static void write_without_windows(const struct destination *destination, json_t *summary)
{
    struct json_stream stream = json_stream_open(destination->out, summary, "windows");
    json_stream_close(&stream);
}

static void add_column(json_t *summary, const char *heading)
{
    json_array_append_new(json_object_get(summary, "columns"), json_string(heading));
}

/* A cell is its text, what it sorts by, and perhaps its tone. */
static void add_cell(json_t *cells, const char *text, long double order, const char *tone)
{
    json_array_append_new(cells, json_pack("[oos*]", json_text(text), json_exact(order), tone));
}

/* `window` may be NULL. The parts of one process are next to each other. */
static json_t *processes_json(const struct window *window)
{
    json_int_t count = 0;
    for (size_t i = 0; window && i < window->parts.count; i++)
        count += i == 0 || window->parts.at[i]->image != window->parts.at[i - 1]->image;
    return json_integer(count);
}

static json_t *window_json(const char *name, const char *status, const char *tone, json_t *cells,
                           const char *details, const struct window *window)
{
    return json_pack("{so so ss so so so}", "name", json_text(text_plain(name)), "status", json_text(status),
                     "tone", tone, "cells", cells, "details", json_text(details), "processes",
                     processes_json(window));
}

static const char *row_tone(const struct row *row)
{
    if (row->regressed)
        return "bad";
    if (!row_is_notable(row))
        return "quiet";
    return row_has_status(row, STATUS_IMPROVED) && !row->accepted ? "good" : "doubt";
}

static const char *axis_tone(const struct axis_result *result)
{
    if (result->status == STATUS_REGRESSED)
        return "bad";
    if (result->status == STATUS_IMPROVED)
        return "good";
    return result->worth_a_look || result->status == STATUS_UNSTABLE ? "doubt" : NULL;
}

/* The page shows every axis that was measured, except for mapped bytes if they are all zero. */
static void choose_axes(const struct report *report, bool shown[AXES])
{
    phrase_columns(report, shown);
    EACH(row, report->verdict->rows)
        for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
            for (enum side side = 0; side < SIDES; side++) {
                const int64_t total = (*row)->axes[axis].amounts[side].total;
                shown[axis] |= total != UNKNOWN && (axis != AXIS_MAPPED || total != 0);
            }
}

static json_t *row_json(const struct report *report, const struct row *row, const bool axes[AXES], size_t top)
{
    json_t *cells = json_array();
    add_cell(cells, phrase_ops(row), row->figures[row->figures[HEAD] ? HEAD : BASE]->ops, NULL);
    for (enum axis axis = 0; axis < AXES; axis++)
        if (axes[axis])
            add_cell(cells, phrase_axis_result(&row->axes[axis], axis), axis_result_change(&row->axes[axis]),
                     axis_tone(&row->axes[axis]));
    const struct window *const *repeats = row->repeats[HEAD] ? row->repeats[HEAD] : row->repeats[BASE];
    return window_json(row->key, phrase_status(report, row), row_tone(row), cells,
                       details_of_row(report, row, top), repeats ? repeats[0] : NULL);
}

static json_t *verdict_summary(const struct report *report, struct page_code *code)
{
    const strings notes = phrase_notes(report);
    json_t *summary = summary_new(report->verdict->budget ? "budget" : "comparison", phrase_result(report),
                                  decision_text_headline(report),
                                  report->verdict->result == RESULT_REGRESSED ? "bad" : "good", &notes);
    SET(summary, "totals", json_text(decision_text_totals(report)));
    SET(summary, "accepted", json_text(decision_text_accepted(report)));
    const char *accept_lines = decision_text_lines(report, report->verdict->rows.count);
    if (*accept_lines)
        SET(summary, "accepting",
            json_pack("{so so}", "how", json_text(decision_text_how(report)), "lines",
                      json_text(accept_lines)));
    SET(summary, "advice", page_causes(report, code));
    SET(summary, "rest", page_rest(report));
    SET(summary, "heldFiles", plain_texts_json(&report->held_files));
    const bool follows_cause = report->explanation.causes && !report->verdict->rules->weight_chosen;
    SET(summary, "weight",
        json_integer(follows_cause ? page_weight_of(report->explanation.causes->list.at[0].axis)
                                   : report->verdict->rules->weight));
    if (report->commits[HEAD])
        SET(summary, "commits", json_pack("[ss]", report->commits[BASE], report->commits[HEAD]));
    if (report->first_rise.commit)
        SET(summary, "firstRise",
            json_pack("{ss so}", "commit", report->first_rise.commit, "subject",
                      json_text(text_plain(report->first_rise.subject))));
    return summary;
}

void page_summary_of_verdict(const struct destination *destination, const struct report *report,
                             struct page_code *code)
{
    json_t *summary = verdict_summary(report, code);
    bool axes[AXES];
    choose_axes(report, axes);
    add_column(summary, "ops");
    for (enum axis axis = 0; axis < AXES; axis++)
        if (axes[axis])
            add_column(summary, phrase_heading(axis));
    struct json_stream stream = json_stream_open(destination->out, summary, "windows");
    EACH(row, report->verdict->rows) {
        USE_ARENA(destination->scratch);
        json_stream_add(&stream, row_json(report, *row, axes, destination->top));
        arena_clear(destination->scratch);
    }
    json_stream_close(&stream);
}

/* The last column is shown only if some window maps memory. */
static const char *const listing_columns[] = {"ops", "allocs", "bytes", "frees", "net", "peak", "mapped"};

static json_t *listed_json(const struct listing *listing, const struct window *window, size_t columns,
                           size_t top)
{
    const struct figures *f = &window->figures;
    const int64_t totals[LENGTH(listing_columns)] = {f->ops, f->allocs, f->bytes, f->frees,
                                                     f->net, f->peak,   f->mapped};
    json_t *cells = json_array();
    for (size_t i = 0; i < columns; i++)
        add_cell(cells, totals[i] == UNKNOWN ? "-" : number_visible(totals[i]), totals[i], NULL);
    return window_json(window->name.full, window->problem ? "not measured" : "",
                       window->problem ? "doubt" : "quiet", cells,
                       window == listing->total ? "" : listing_text_parts(listing, window, top), window);
}

void page_summary_of_listing(const struct destination *destination, const struct listing *listing,
                             struct page_code *code)
{
    const strings *command = &listing->run->conditions->command;
    const char *words = text_cut(text_shell_words(command->at, command->count), COMMAND_SHOWN);
    json_t *summary = summary_new("listing", "ALLOCATIONS", text_plain(words), "quiet", &listing->notes);
    SET(summary, "hasTotal", json_boolean(listing->total));
    if (listing->has_waste)
        SET(summary, "caveat",
            json_string(listing->findings.count > 0 ? waste_caveat
                                                    : "No waste was seen with the inputs that ran."));
    SET(summary, "advice", page_findings(listing, code));
    SET(summary, "weight", json_integer(destination->weight));
    size_t columns = LENGTH(listing_columns) - 1;
    EACH(listed, listing->windows)
        if (listed->window->figures.mapped > 0)
            columns = LENGTH(listing_columns);
    for (size_t i = 0; i < columns; i++)
        add_column(summary, listing_columns[i]);
    struct json_stream stream = json_stream_open(destination->out, summary, "windows");
    if (listing->total)
        json_stream_add(&stream, listed_json(listing, listing->total, columns, destination->top));
    EACH(listed, listing->windows) {
        USE_ARENA(destination->scratch);
        json_stream_add(&stream, listed_json(listing, listed->window, columns, destination->top));
        arena_clear(destination->scratch);
    }
    json_stream_close(&stream);
}

void page_summary_of_history(const struct destination *destination, const struct history *history)
{
    json_t *summary =
        summary_new("history", "HISTORY",
                    text_format("%s: %s", text_plain(history->range), history_phrase_share(history)),
                    history->regressed > 0 ? "bad" : "good", &(strings){0});
    json_t *document = json_history_document(history);
    json_object_set(summary, "history", json_object_get(document, "history"));
    json_decref(document);
    write_without_windows(destination, summary);
}

void page_summary_of_error(const struct destination *destination, const struct error *error)
{
    json_t *summary = summary_new("error", "NO VERDICT", text_plain(error->message), "doubt", &(strings){0});
    if (error->detail)
        SET(summary, "output", json_text(error->detail));
    write_without_windows(destination, summary);
}
