/* `show --format json`: see countalloc-reports(7). */
#include "explain/profile/timeline.h"
#include "load/frames/operation.h"
#include "load/frames/source_text.h"
#include "render/format.h"
#include "render/json_parts.h"
#include "render/wording/listing_findings.h"

static void set_if_known(json_t *object, const char *key, int64_t figure)
{
    if (figure != UNKNOWN)
        SET(object, key, json_figure(figure));
}

/* A line, with its source, the library operation beneath it, and its callers. */
static json_t *line_json(const struct listing *listing, struct cursor cursor, uint32_t stack)
{
    json_t *object = json_source_frame(listing->source_root, cursor_source(cursor)), *callers = json_array();
    const char *operation = operation_beneath(cursor.stack_table, stack);
    const char *source = source_line(listing->source_root, cursor_source(cursor));
    if (operation)
        SET(object, "operation", json_text(operation));
    if (source)
        SET(object, "source", json_text(source));
    for (struct cursor at = cursor_caller(cursor); at.stack && json_array_size(callers) < CALLERS_KEPT;
         at = cursor_caller(at))
        json_array_append_new(callers, json_source_frame(listing->source_root, cursor_source(at)));
    SET(object, "callers", callers);
    return object;
}

static json_t *site_json(const struct listing *listing, const struct listed_site *site)
{
    json_t *object = line_json(listing, site->cursor, site->stack), *sizes = json_array();
    SET(object, "allocs", json_figure(site->allocs));
    SET(object, "bytes", json_figure(site->bytes));
    set_if_known(object, "netBytes", site->net);
    set_if_known(object, "peakBytes", site->peak);
    set_if_known(object, "temporary", site->temporary);
    set_if_known(object, "reallocs", site->reallocs);
    SET(object, "smallest", json_figure(site->allocs ? site->smallest : UNKNOWN));
    SET(object, "largest", json_figure(site->allocs ? site->largest : UNKNOWN));
    EACH(usual, site->sizes)
        json_array_append_new(sizes, json_pack("{so so}", "size", json_figure(usual->size), "atLeast",
                                               json_figure(usual->at_least)));
    SET(object, "sizes", sizes);
    return object;
}

static json_t *sites_json(const struct listing *listing, const struct window *window)
{
    json_t *array = json_array();
    listed_sites sites = sites_by_line(listing->run, window, listing->weight);
    EACH(site, sites)
        json_array_append_new(array, site_json(listing, site));
    sites_free(&sites);
    const int64_t rest = sites_peak_rest(window);
    if (listing->has_lifetimes && rest != UNKNOWN && rest != 0)
        json_array_append_new(array, json_pack("{ss sn sn si si si so si si s[] s[]}", "function",
                                               "(the rest)", "file", "line", "allocs", 0, "bytes", 0,
                                               "netBytes", 0, "peakBytes", json_figure(rest), "temporary", 0,
                                               "reallocs", 0, "sizes", "callers"));
    return array;
}

static void set_timeline(json_t *object, const struct listing *listing, const struct window *window)
{
    struct timeline timeline = timeline_of(listing->run, window);
    if (timeline.points.count == 0)
        return;
    json_t *points = json_array(), *lines = json_array();
    EACH(point, timeline.points) {
        json_t *shares = json_array();
        for (size_t i = 0; i < timeline.line_count; i++)
            json_array_append_new(shares, json_figure(point->shares[i]));
        json_array_append_new(points, json_pack("{so so so}", "bytes", json_figure(point->bytes), "netBytes",
                                                json_figure(point->net), "shares", shares));
    }
    for (size_t i = 0; i < timeline.line_count; i++)
        json_array_append_new(lines,
                              json_source_frame(listing->source_root, cursor_source(timeline.lines[i])));
    SET(object, "timeline", points);
    SET(object, "timelineSites", lines);
    timeline_free(&timeline);
}

static json_t *finding_json(const struct listing *listing, const struct finding *finding)
{
    const struct waste *waste = &finding->waste;
    json_t *object = line_json(listing, finding->cursor, waste->stack), *parts = json_array();
    SET(object, "kind", json_text(waste_kind_names[waste->kind]));
    SET(object, "allocs", json_figure(waste->allocs));
    SET(object, "bytes", json_figure(waste->bytes));
    SET(object, "count", json_figure(waste->blocks));
    SET(object, "lineAllocs", json_figure(finding->line_allocs));
    SET(object, "share", json_real(finding->share));
    if (waste->size > 0)
        SET(object, "size", json_figure(waste->size));
    if (waste->original)
        SET(object, "original", line_json(listing, finding->original, waste->original));
    EACH(part, finding->windows)
        json_array_append_new(parts,
                              json_pack("{so so so}", "name", json_text(part->window->name.full), "allocs",
                                        json_figure(part->allocs), "bytes", json_figure(part->bytes)));
    SET(object, "window", json_text(finding->windows.at[0].window->name.full));
    SET(object, "windows", parts);
    SET(object, "text", json_text(finding_evidence(listing, finding)));
    SET(object, "cure", json_text(waste_cure(waste)));
    return object;
}

static json_t *findings_json(const struct listing *listing)
{
    json_t *array = json_array();
    EACH(finding, listing->findings)
        json_array_append_new(array, finding_json(listing, finding));
    return array;
}

static json_t *total_json(const struct listing *listing)
{
    const struct figures *figures = &listing->total->figures;
    return json_pack("{so so so so so}", "windows", json_figure(listing->selected.count), "allocs",
                     json_figure(figures->allocs), "bytes", json_figure(figures->bytes), "netBytes",
                     json_figure(figures->net), "sites", sites_json(listing, listing->total));
}

static void set_breakdown(json_t *object, const struct window *window)
{
    json_t *processes = json_array(), *threads = json_array();
    for (size_t i = 0; i < window->parts.count && !window->problem; i++) {
        const struct window_part *part = window->parts.at[i];
        json_array_append_new(processes, json_pack("{so so so so}", "pid", json_figure(part->image->pid),
                                                   "name", json_text(part->image->name), "allocs",
                                                   json_figure(part->figures.allocs), "bytes",
                                                   json_figure(part->figures.bytes)));
        EACH(row, part->threads)
            json_array_append_new(
                threads, json_pack("{so so so so so so so so}", "pid", json_figure(part->image->pid), "tid",
                                   json_figure(row->tid ? row->tid : UNKNOWN), "name", json_text(row->name),
                                   "threads", json_figure(row->threads), "allocs", json_figure(row->allocs),
                                   "bytes", json_figure(row->bytes), "frees", json_figure(row->frees),
                                   "netBytes", json_figure(row->net)));
    }
    SET(object, "processes", processes);
    SET(object, "threads", threads);
}

static json_t *window_json(const struct listing *listing, const struct window *window)
{
    const struct figures *figures = &window->figures;
    json_t *object = json_pack("{so}", "name", json_text(window->name.full));
    json_object_update_new(object, json_figures(figures));
    SET(object, "timeNs", json_figure(figures->ns));
    if (figures->cold_allocs > 0)
        SET(object, "cold",
            json_pack("{so so}", "allocs", json_figure(figures->cold_allocs), "bytes",
                      json_figure(figures->cold_bytes)));
    if (window->problem)
        SET(object, "problem", json_text(window->problem));
    set_breakdown(object, window);
    SET(object, "sites", sites_json(listing, window));
    set_timeline(object, listing, window);
    return object;
}

void json_listing(const struct destination *destination, const struct listing *listing)
{
    const struct run *run = listing->run;
    json_t *document =
        json_pack("{so so so so}", "command", json_texts(&run->conditions->command), "host", json_host(run),
                  "build", json_build(run), "notes", json_texts(&listing->notes));
    if (listing->has_lifetimes)
        SET(document, "findings", findings_json(listing));
    if (listing->has_waste)
        SET(document, "caveat", json_text(waste_caveat));
    if (listing->total)
        SET(document, "total", total_json(listing));
    struct json_stream stream = json_stream_open(destination->out, document, "windows");
    EACH(listed, listing->windows) {
        USE_ARENA(destination->scratch);
        json_stream_add(&stream, window_json(listing, listed->window));
        arena_clear(destination->scratch);
    }
    json_stream_close(&stream);
}
