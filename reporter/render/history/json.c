/* perf-history/1: see countalloc-reports(7). */
#include "render/history/json.h"

#include "render/format.h"

static json_t *totals_json(const struct history_commit *commit, enum side side)
{
    return commit->problem ? json_null()
                           : json_pack("{so so}", "allocs", json_exact(commit->allocs[side]), "bytes",
                                       json_exact(commit->bytes[side]));
}

static json_t *commit_json(const struct history_commit *commit)
{
    return json_pack("{so so sb sb so so so so so}", "commit", json_text(commit->commit), "subject",
                     json_text(commit->subject), "regressed", commit->regressed, "accepted", commit->accepted,
                     "error", json_text(commit->problem), "baseline", totals_json(commit, BASE), "current",
                     totals_json(commit, HEAD), "causes",
                     commit->causes ? json_incref(commit->causes) : json_array(), "notes",
                     json_texts(&commit->notes));
}

static json_t *summary_json(const struct history *history)
{
    return json_pack("{ss so sb s{sI sI sI sI so}}", "schema", "perf-history/1", "range",
                     json_text(history->range), "regressed", history->regressed > 0, "summary", "judged",
                     (json_int_t)history->judged, "regressed", (json_int_t)history->regressed, "notJudged",
                     (json_int_t)(history->commits.count - history->judged), "notReached",
                     (json_int_t)history->not_reached, "regressedPct",
                     json_exact(100.0L * history->regressed / history->judged));
}

json_t *json_history_document(const struct history *history)
{
    json_t *document = summary_json(history), *commits = json_array();
    EACH(commit, history->commits)
        json_array_append_new(commits, commit_json(commit));
    json_object_set_new(document, "history", commits);
    return document;
}

void json_history(const struct destination *destination, const struct history *history)
{
    struct json_stream stream = json_stream_open(destination->out, summary_json(history), "history");
    EACH(commit, history->commits)
        json_stream_add(&stream, commit_json(commit));
    json_stream_close(&stream);
}
