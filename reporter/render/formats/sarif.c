/* SARIF 2.1.0, for code scanning: a result for each cause of a rise, or for each finding of one run. */
#include "base/json.h"
#include "base/text.h"
#include "render/format.h"
#include "render/json_parts.h"
#include "render/spot.h"
#include "render/wording/cause_text.h"
#include "render/wording/decision_text.h"
#include "render/wording/listing_findings.h"
#include "render/wording/phrases.h"

#include <ctype.h>
#include <string.h>

/* The one run of a log, while it is being made. */
struct log {
    json_t *rules; /* by id */
    json_t *results, *notifications;
};

/* In a message, braces would mark a placeholder, and "](" a link. */
static json_t *message_json(const char *text)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (; *text; text++) {
        if (strchr("{}", *text) || text_starts(text, "]("))
            fputc(*text == ']' ? '\\' : *text, out);
        fputc(*text, out);
    }
    return json_pack("{so}", "text", json_text(writer_close(&writer)));
}

static json_t *artifact_json(const char *path)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    fputs(*path == '/' ? "file://" : "", out);
    for (const char *at = path; *at; at++)
        fprintf(out, isascii(*at) && (isalnum(*at) || strchr("/-._~", *at)) ? "%c" : "%%%02X",
                (unsigned char)*at);
    return json_pack("{ss ss*}", "uri", writer_close(&writer), "uriBaseId",
                     *path == '/' ? NULL : "%SRCROOT%");
}

/* GitHub refuses a result with no file, so `stand_in` takes the place of one that is not known. */
static json_t *location_json(struct spot spot, const char *stand_in, const char *name)
{
    const json_int_t line = spot.file && spot.line > 0 ? spot.line : 1;
    return json_pack("{s{so s{sI}} s[{so}]}", "physicalLocation", "artifactLocation",
                     artifact_json(spot.file ? spot.file : stand_in), "region", "startLine", line,
                     "logicalLocations", "fullyQualifiedName", json_text(name));
}

static const char *module_of(const struct source_frame *source)
{
    return source->frame->module ? module_name(source->frame->module) : "unknown";
}

static json_t *frame_json(const char *root, const struct source_frame *source)
{
    return location_json((struct spot){phrase_path(root, source->file), source->line}, module_of(source),
                         source->function->name);
}

/* Takes over `location`. The result stays the log's. */
static json_t *add_result(struct log *log, const char *kind, const char *level, const char *text,
                          json_t *location)
{
    SET(log->rules, kind,
        json_pack("{ss s{so} s{ss}}", "id", kind, "shortDescription", "text",
                  json_sprintf("Heap allocation: %s", kind), "help", "text",
                  "countalloc-guide(7) says what each kind means, and gives its cure."));
    json_t *result = json_pack("{ss ss so s[o]}", "ruleId", kind, "level", level, "message",
                               message_json(text), "locations", location);
    json_array_append_new(log->results, result);
    return result;
}

static void set_original(json_t *result, const char *root, const struct source_frame *original)
{
    if (!original)
        return;
    json_t *location = frame_json(root, original);
    SET(location, "message", message_json("The original is allocated here."));
    SET(result, "relatedLocations", json_pack("[o]", location));
}

static void notify(struct log *log, const char *level, const char *text)
{
    json_array_append_new(log->notifications,
                          json_pack("{ss so}", "level", level, "message", message_json(text)));
}

static struct log log_open(const strings *notes)
{
    struct log log = {json_object(), json_array(), json_array()};
    EACH(note, *notes)
        notify(&log, "note", text_plain(*note));
    return log;
}

/* A run that failed has no `results` at all, since an empty list would say that all is well. */
static void log_write(FILE *out, struct log *log, bool succeeded)
{
    json_t *rules = json_array(), *rule;
    const char *id;
    json_object_foreach(log->rules, id, rule)
        json_array_append(rules, rule);
    json_t *run = json_pack("{s{s{ss ss so}} s[{sb so}] sO*}", "tool", "driver", "name", "allocdiff",
                            "version", VERSION, "rules", rules, "invocations", "executionSuccessful",
                            succeeded, "toolExecutionNotifications", log->notifications, "results",
                            succeeded ? log->results : NULL);
    json_decref(log->rules);
    json_decref(log->results);
    struct json_stream stream = json_stream_open(
        out,
        json_pack("{ss ss}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0"),
        "runs");
    json_stream_add(&stream, run);
    json_stream_close(&stream);
}

static const char *cause_message(const struct report *report, const struct cause *cause)
{
    strings amounts = {0};
    EACH_SITE_AXIS(axis)
        if (cause_amount(&cause->amounts, axis) != 0 && (axis != AXIS_PEAK || cause->explains[axis]))
            PUSH(amounts, origin_text_amount(number_signed(cause_amount(&cause->amounts, axis)), axis));
    const size_t others = cause->windows.count - 1;
    return text_format("%s: %s, in %s%s. %s %s", text_plain(cause->name), text_join(&amounts, ", "),
                       text_plain(cause->windows.at->row->key),
                       others ? text_format(" and %zu more", others) : "", cause_text_evidence(report, cause),
                       cause_text_cure(cause));
}

static void add_cause(struct log *log, const struct report *report, const struct cause *cause)
{
    const struct function_rise *rise = decision_rise(report->decision, cause);
    const bool fails = rise && rise->fails;
    const char *text = cause_message(report, cause);
    json_t *result =
        add_result(log, cause_kind_name(cause->kind), fails ? "error" : "note",
                   fails ? text_format("%s\n" ACCEPT_TRAILER " %s", text, rise->accept_value) : text,
                   location_json(spot_as_built(report, cause->origin), module_of(cause->origin->chain.at[0]),
                                 cause->name));
    set_original(result, report->source_root, cause_waste(cause) ? cause_waste(cause)->original : NULL);
    if (rise && rise->accepted_by) {
        const char *commit = rise->accepted_by->commit;
        SET(result, "suppressions",
            json_pack("[{ss so}]", "kind", "external", "justification",
                      commit ? json_sprintf("Accepted by commit %s.", commit)
                             : json_string("Accepted by --accept.")));
    }
}

void sarif_verdict(const struct destination *destination, const struct report *report)
{
    const struct verdict *verdict = report->verdict;
    const strings notes = phrase_notes(report);
    struct log log = log_open(&notes);
    if (report->explanation.causes)
        EACH(cause, report->explanation.causes->list)
            if (cause->kind != CAUSE_FALL)
                add_cause(&log, report, cause);
    /* A failure that no cause explains must show too. */
    const struct decision *decision = report->decision;
    const char *program = verdict->runs[HEAD].at[0]->images.at[0]->name;
    for (size_t i = 0; i < decision->accept_values.count; i++) {
        const char *value = decision->accept_values.at[i];
        if (i >= decision->failing_causes || text_starts(value, REST_NAME " "))
            add_result(&log, "regression", "error",
                       text_format("A rise has no known cause: %s.\n" ACCEPT_TRAILER " %s", value, value),
                       location_json((struct spot){0}, verdict->budget ? verdict->budget : program, value));
    }
    log_write(destination->out, &log, true);
}

void sarif_listing(const struct destination *destination, const struct listing *listing)
{
    struct log log = log_open(&listing->notes);
    if (!listing->has_waste)
        notify(&log, "warning",
               "There are no findings, because the run was not recorded with --stacks=waste.");
    EACH(finding, listing->findings) {
        const struct waste *waste = &finding->waste;
        const char *text = text_format(
            "%s, %s B. %s %s", origin_text_amount(number_visible(waste->allocs), AXIS_ALLOCS),
            number_visible(waste->bytes), text_plain(finding_evidence(listing, finding)), waste_cure(waste));
        json_t *result =
            add_result(&log, waste_kind_names[waste->kind], waste->kind == WASTE_POOL ? "note" : "warning",
                       text, frame_json(listing->source_root, cursor_source(finding->cursor)));
        set_original(result, listing->source_root, cursor_source(finding->original));
    }
    log_write(destination->out, &log, true);
}

void sarif_error(const struct destination *destination, const struct error *error)
{
    struct log log = log_open(&(strings){0});
    notify(&log, "error", text_plain(error->message));
    log_write(destination->out, &log, false);
}
