/* perf-verdict/1: see countalloc-reports(7). */
#include "judge/compare/timing.h"
#include "model/report.h"
#include "render/format.h"
#include "render/json_parts.h"
#include "render/wording/cause_text.h"
#include "render/wording/decision_text.h"
#include "render/wording/phrases.h"

static const char *const side_names[SIDES] = {"baseline", "current"};

static json_t *status_text(enum status status)
{
    return json_string(
        (const char *const[]){"n/a", "neutral", "improved", "unstable", "unreliable", "regressed"}[status]);
}

static json_t *per_op(struct amount amount)
{
    return amount.total == UNKNOWN ? json_null() : json_exact(amount_value(amount));
}

/* The two sides, and their ratio and percentage unless base is zero. */
static void set_pair(json_t *object, const struct axis_result *axis_result, const char *const keys[static 4])
{
    const struct amount base = axis_result->amounts[BASE], head = axis_result->amounts[HEAD];
    SET(object, keys[0], per_op(base));
    SET(object, keys[1], per_op(head));
    if (base.total != UNKNOWN && head.total != UNKNOWN && base.total != 0) {
        SET(object, keys[2], json_exact(amount_value(head) / amount_value(base)));
        SET(object, keys[3], json_exact(100 * axis_result_change(axis_result) / amount_value(base)));
    }
}

static json_t *axes_json(const struct row *row)
{
    json_t *axes = json_object();
    for (enum axis axis = 0; axis < AXES; axis++) {
        const struct axis_result *axis_result = &row->axes[axis];
        json_t *object = json_pack(
            "{so so sb}", "status", status_text(axis_result->status), "delta",
            axis_result->status == STATUS_NONE ? json_null() : json_exact(axis_result_change(axis_result)),
            "worthALook", axis_result->worth_a_look);
        for (enum side side = 0; side < SIDES && axis_result->ranges; side++)
            SET(object, side == BASE ? "baselineRange" : "currentRange",
                json_pack("[oo]", per_op(axis_result->ranges[side].low),
                          per_op(axis_result->ranges[side].high)));
        SET(axes, axis_names[axis], object);
    }
    return axes;
}

static json_t *with_amounts(json_t *object, struct cause_amounts amounts, bool has_net, bool has_peak)
{
    SET(object, "allocsDelta", json_exact(amounts.allocs));
    SET(object, "bytesDelta", json_exact(amounts.bytes));
    if (has_net)
        SET(object, "netBytesDelta", json_exact(amounts.net));
    if (has_peak)
        SET(object, "peakBytesDelta", json_exact(amounts.peak));
    return object;
}

static json_t *with_change(json_t *object, const struct blame *blame, struct change change)
{
    return with_amounts(object, cause_amounts_of(blame, change), blame->has_net, blame->has_peak);
}

static json_t *place_json(const char *root, const struct source_frame *source, enum side side)
{
    json_t *place = json_source_frame(root, source);
    SET(place, "side", json_string(side_names[side]));
    return place;
}

static json_t *callers_json(const char *root, const call_chain *chain)
{
    json_t *callers = json_array();
    for (size_t i = 1; i < chain->count && i <= CALLERS_KEPT; i++)
        json_array_append_new(callers, json_source_frame(root, chain->at[i]));
    return callers;
}

static json_t *with_edit(json_t *object, const char *root, const struct edit *edit)
{
    SET(object, "file", json_text(phrase_path(root, edit->path)));
    SET(object, "line", json_figure(edit->path ? edit->line : UNKNOWN));
    SET(object, "side", json_string(side_names[edit->side]));
    SET(object, "source", json_text(edit->text));
    return object;
}

static void set_declaration(json_t *object, const char *root, const struct edit *edit)
{
    if (!edit)
        return;
    json_t *declaration = with_edit(json_pack("{so}", "name", json_text(edit->name)), root, edit);
    for (enum side side = 0; side < SIDES && edit->sizes[side]; side++)
        SET(declaration, side == BASE ? "baselineSize" : "currentSize", json_figure(edit->sizes[side]));
    SET(object, "declaration", declaration);
}

static json_t *lines_json(const char *root, const struct blame *blame, const line_deltas *lines)
{
    json_t *array = json_array();
    EACH(line, *lines)
        if (line->source->file)
            json_array_append_new(
                array, with_change(json_pack("{so so ss}", "file",
                                             json_text(phrase_path(root, line->source->file)), "line",
                                             json_figure(line->source->line), "side", side_names[line->side]),
                                   blame, line->change));
    return array;
}

static json_t *function_delta_json(const char *root, const struct blame *blame,
                                   const struct function_delta *delta)
{
    const struct origin *origin = delta->origin;
    json_t *site = with_change(place_json(root, delta->chain.at[0], delta->side), blame, delta->change);
    SET(site, "callers", callers_json(root, &delta->chain));
    SET(site, "lines", lines_json(root, blame, &delta->lines));
    if (delta->operation)
        SET(site, "operation", json_text(delta->operation));
    if (origin->edit)
        SET(site, "changed", with_edit(json_source_frame(root, origin->chain.at[0]), root, origin->edit));
    set_declaration(site, root, origin->declaration);
    return site;
}

static json_t *waste_json(const char *root, const struct new_waste all[WASTE_KINDS])
{
    json_t *array = json_array();
    for (enum waste_kind kind = 0; kind < WASTE_KINDS; kind++) {
        if (!all[kind].example)
            continue;
        json_t *object = json_pack("{ss so so}", "kind", waste_kind_names[kind], "allocs",
                                   json_exact(all[kind].allocs), "bytes", json_exact(all[kind].bytes));
        if (all[kind].original)
            SET(object, "original", json_source_frame(root, all[kind].original));
        json_array_append_new(array, object);
    }
    return array;
}

static void set_kind(json_t *object, const struct report *report, const struct cause *cause)
{
    const struct function_rise *rise = decision_rise(report->decision, cause);
    SET(object, "kind", json_text(cause_kind_name(cause->kind)));
    SET(object, "text", json_text(cause_text_evidence(report, cause)));
    SET(object, "cure", json_text(cause_text_cure(cause)));
    if (cause_waste(cause) && cause_waste(cause)->original)
        SET(object, "original", json_source_frame(report->source_root, cause_waste(cause)->original));
    SET(object, "waste", waste_json(report->source_root, cause->waste));
    SET(object, "fails", json_boolean(rise && rise->fails));
    SET(object, "accepted", json_boolean(rise && rise->accepted_by));
    SET(object, "accept", json_text(rise ? rise->accept_value : NULL));
}

/* Each window's part of a cause. With the `rest` of each window in `benchmarks`, these sum to its change. */
static json_t *window_deltas_json(const struct cause *cause)
{
    json_t *array = json_array();
    EACH(window, cause->windows)
        json_array_append_new(array,
                              with_amounts(json_pack("{so}", "fullName", json_text(window->row->name.key)),
                                           window->amounts, cause->has_net, cause->has_peak));
    return array;
}

static json_t *cause_json(const struct report *report, const struct cause *cause)
{
    const char *root = report->source_root;
    const struct origin *origin = cause->origin;
    json_t *object = with_amounts(place_json(root, origin->chain.at[0], origin->side), cause->amounts,
                                  cause->has_net, cause->has_peak),
           *names = json_array();
    set_kind(object, report, cause);
    SET(object, "changed", json_boolean(origin->mark != MARK_NONE));
    if (origin->edit)
        SET(object, "edit", with_edit(json_object(), root, origin->edit));
    set_declaration(object, root, origin->declaration);
    if (origin->allocator)
        SET(object, "allocatedIn", place_json(root, origin->allocator, origin->allocator_side));
    if (origin->operation)
        SET(object, "operation", json_text(origin->operation));
    SET(object, "callers", callers_json(root, &origin->chain));
    EACH(window, cause->windows)
        json_array_append_new(names, json_text(window->row->name.key));
    SET(object, "windows", names);
    SET(object, "windowDeltas", window_deltas_json(cause));
    return object;
}

static void set_causes(json_t *document, const struct report *report)
{
    json_t *causes = json_array();
    for (int fails = 1; fails >= 0 && report->explanation.causes; fails--)
        EACH(cause, report->explanation.causes->list) {
            const struct function_rise *rise = decision_rise(report->decision, cause);
            if ((rise && rise->fails) == fails)
                json_array_append_new(causes, cause_json(report, cause));
        }
    SET(document, "causes", causes);
    if (report->first_rise.commit)
        SET(document, "firstRise",
            json_pack("{so so}", "commit", json_text(report->first_rise.commit), "subject",
                      json_text(report->first_rise.subject)));
}

static json_t *totals_json(const struct totals *totals, enum side side)
{
    long double sums[SITE_AXES];
    EACH_SITE_AXIS(axis)
        sums[axis] = totals->base[axis] + (side == HEAD ? totals->change[axis] : 0);
    return json_pack("{so so so}", "allocs", json_exact(sums[AXIS_ALLOCS]), "bytes",
                     json_exact(sums[AXIS_BYTES]), "netBytes", json_exact(sums[AXIS_NET]));
}

static void set_decision(json_t *document, const struct report *report)
{
    const struct decision *decision = report->decision;
    json_t *accepts = json_array(), *lines = json_array();
    EACH(used, decision->used)
        json_array_append_new(accepts, json_pack("{so so}", "value", json_text((*used)->text), "commit",
                                                 json_text((*used)->commit)));
    EACH(value, decision->accept_values)
        json_array_append_new(lines, json_text(text_format(ACCEPT_TRAILER " %s", *value)));
    SET(document, "headline",
        json_text(text_format("%s  %s", phrase_result(report), decision_text_headline(report))));
    SET(document, "totals",
        json_pack("{so so}", side_names[BASE], totals_json(&decision->totals, BASE), side_names[HEAD],
                  totals_json(&decision->totals, HEAD)));
    SET(document, "heldFiles", json_texts(&report->held_files));
    SET(document, "accepts", accepts);
    SET(document, "acceptLines", lines);
}

static void set_blame(json_t *object, const char *root, const struct blame *blame)
{
    json_t *sites = json_array(), *moved = json_array(), *varying = json_array();
    EACH(delta, blame->deltas)
        json_array_append_new(sites, function_delta_json(root, blame, delta));
    const struct change rest = blame_rest(blame, SIZE_MAX);
    if (!change_is_zero(rest))
        json_array_append_new(
            sites,
            with_change(json_pack("{ss sn sn}", "function", "(the rest)", "file", "line"), blame, rest));
    EACH(move, blame->moves)
        json_array_append_new(moved, json_pack("{so so so so}", "from", json_text(move->from->name), "to",
                                               json_text(move->to->name), "allocs",
                                               json_exact(blame_value(blame, move->change.allocs)), "bytes",
                                               json_exact(blame_value(blame, move->change.bytes))));
    EACH(variation, blame->varying)
        json_array_append_new(
            varying, json_pack("{so ss s[oo] s[oo]}", "function", json_text(variation->function->name),
                               "side", side_names[variation->side], "allocs", json_figure(variation->low[0]),
                               json_figure(variation->high[0]), "bytes", json_figure(variation->low[1]),
                               json_figure(variation->high[1])));
    SET(object, "sites", sites);
    if (blame->has_causes)
        SET(object, "rest", with_change(json_object(), blame, blame_without_origins(blame)));
    SET(object, "moved", moved);
    SET(object, "varying", varying);
}

static json_t *row_json(const struct report *report, const struct row *row)
{
    const strings tags = name_tags(&row->name);
    json_t *object = json_pack("{so so so}", "fullName", json_text(row->name.key), "parameters",
                               json_text(name_parameters(&row->name)), "categories", json_texts(&tags));
    set_pair(object, &row->axes[AXIS_BYTES],
             (const char *const[]){"allocBaseline", "allocCurrent", "allocRatio", "allocDeltaPct"});
    SET(object, "allocStatus", status_text(row_alloc_status(row)));
    set_pair(object, &row->axes[AXIS_TIME],
             (const char *const[]){"meanBaselineNs", "meanCurrentNs", "meanRatio", "meanDeltaPct"});
    SET(object, "meanStatus", status_text(row->axes[AXIS_TIME].status));
    if (row->time_limit > 0) {
        SET(object, "meanNoisePct", json_exact(row->time_noise));
        SET(object, "meanGatePct", json_exact(row->time_limit));
    }
    SET(object, "regressed", json_boolean(row->regressed));
    SET(object, "accepted", json_boolean(row->accepted));
    if (row->why)
        SET(object, "why", json_text(row->why));
    for (enum side side = 0; side < SIDES; side++)
        SET(object, side_names[side], json_figures(row->figures[side]));
    SET(object, "axes", axes_json(row));
    if (report_blame(report, row))
        set_blame(object, report->source_root, report_blame(report, row));
    return object;
}

static json_t *summary_json(const struct report *report)
{
    json_t *added = json_array(), *removed = json_array();
    json_int_t allocs[STATUS_REGRESSED + 1] = {0}, times[STATUS_REGRESSED + 1] = {0};
    EACH(each, report->verdict->rows) {
        const struct row *row = *each;
        if (row->presence != MATCHED)
            json_array_append_new(row->presence == ADDED ? added : removed, json_text(row->name.key));
        allocs[row_alloc_status(row)] += !row->accepted;
        times[row->axes[AXIS_TIME].status] += !row->accepted;
    }
    return json_pack("{sI so so sI sI sI sI sI sI}", "matched", (json_int_t)report->verdict->counts.matched,
                     "added", added, "removed", removed, "allocRegressed", allocs[STATUS_REGRESSED],
                     "allocImproved", allocs[STATUS_IMPROVED], "meanRegressed", times[STATUS_REGRESSED],
                     "meanImproved", times[STATUS_IMPROVED], "unstable",
                     (json_int_t)report->verdict->counts.unstable, "accepted",
                     (json_int_t)report->verdict->counts.accepted);
}

static json_t *both_sides(const struct report *report, json_t *(*describe)(const struct run *))
{
    json_t *object = json_object();
    for (enum side side = 0; side < SIDES; side++)
        SET(object, side_names[side],
            describe(report->verdict->runs[side].count > 0 ? report->verdict->runs[side].at[0] : NULL));
    return object;
}

static json_t *document_for(const struct report *report, const char *result)
{
    const struct rules *rules = report->verdict->rules;
    const strings notes = report_notes(report);
    return json_pack(
        "{ss ss sb s{so so} s{sb so sb si} so so so s{so so} so}", "schema", "perf-verdict/1", "result",
        result, "regressed", report->verdict->result == RESULT_REGRESSED, "thresholds", "allocPct",
        rules ? json_exact(rules->gates_waste ? rules->total_threshold : rules->alloc_threshold)
              : json_null(),
        "timePct", rules ? json_exact(rules->time_threshold) : json_null(), "time", "reliable",
        !report->verdict->time_reason, "reason", json_text(report->verdict->time_reason), "crossMachine",
        report->verdict->cross_machine, "minSamples", TIME_MIN_SAMPLES, "hosts",
        both_sides(report, json_host), "summary", summary_json(report), "builds",
        both_sides(report, json_build), "commits", side_names[BASE], json_text(report->commits[BASE]),
        side_names[HEAD], json_text(report->commits[HEAD]), "notes", json_texts(&notes));
}

void json_verdict(const struct destination *destination, const struct report *report)
{
    const char *result = (const char *const[]){"neutral", "improved", "regressed"}[report->verdict->result];
    json_t *document = document_for(report, result);
    set_decision(document, report);
    set_causes(document, report);
    struct json_stream stream = json_stream_open(destination->out, document, "benchmarks");
    EACH(row, report->verdict->rows)
        if ((*row)->figures[BASE] && (*row)->figures[HEAD]) {
            USE_ARENA(destination->scratch);
            json_stream_add(&stream, row_json(report, *row));
            arena_clear(destination->scratch);
        }
    json_stream_close(&stream);
}

void json_error(const struct destination *destination, const struct error *error)
{
    json_t *document =
        document_for(&(struct report){.verdict = &(struct verdict){.time_reason = "there is no verdict"}},
                     error->no_match ? "no-match" : "error");
    SET(document, "error", json_text(error->message));
    struct json_stream stream = json_stream_open(destination->out, document, "benchmarks");
    json_stream_close(&stream);
}
