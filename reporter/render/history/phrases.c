/* Words the result of each commit, and of the whole range. */
#include "render/history/phrases.h"

#include "base/text.h"

enum { CAUSES_SHOWN = 3 };

const char *history_phrase_result(const struct history_commit *commit)
{
    if (commit->problem)
        return "not judged";
    return commit->regressed ? "REGRESSED" : commit->accepted ? "accepted" : "passed";
}

const char *history_phrase_change(const long double totals[SIDES])
{
    return totals[HEAD] == totals[BASE] ? "" : number_signed(totals[HEAD] - totals[BASE]);
}

static const char *cause_line(const json_t *cause)
{
    static const char *const amounts[][2] = {
        {"allocsDelta", "allocs"}, {"bytesDelta", "B"}, {"netBytesDelta", "B held"}};
    strings parts = {0};
    for (size_t i = 0; i < LENGTH(amounts); i++) {
        const double amount = json_number_value(json_object_get(cause, amounts[i][0]));
        if (amount != 0)
            PUSH(parts, text_format("%s %s", number_signed(amount), amounts[i][1]));
    }
    const char *kind = json_string_value(json_object_get(cause, "kind")),
               *function = json_string_value(json_object_get(cause, "function")),
               *file = json_string_value(json_object_get(cause, "file"));
    if (kind)
        PUSH(parts, kind);
    if (function)
        PUSH(parts, text_cut(function, 100));
    if (file)
        PUSH(parts,
             text_format("%s:%jd", file, (intmax_t)json_integer_value(json_object_get(cause, "line"))));
    return text_plain(text_join(&parts, "  "));
}

strings history_phrase_details(const struct history_commit *commit)
{
    strings lines = {0};
    if (commit->problem)
        PUSH(lines, text_plain(commit->problem));
    for (size_t i = 0; commit->regressed && i < json_array_size(commit->causes) && i < CAUSES_SHOWN; i++)
        if (i == 0 || json_is_true(json_object_get(json_array_get(commit->causes, i), "fails")))
            PUSH(lines, cause_line(json_array_get(commit->causes, i)));
    return lines;
}

const char *history_phrase_share(const struct history *history)
{
    const size_t unjudged = history->commits.count - history->judged;
    return text_format(
        "%zu of %zu commit%s (%s%%) would have failed%s%s", history->regressed, history->judged,
        plural(history->judged), number_text(100.0L * history->regressed / history->judged, 1),
        unjudged > 0 ? text_format("; %zu more could not be judged", unjudged) : "",
        history->not_reached > 0 ? text_format("; interrupted with %zu still to do", history->not_reached)
                                 : "");
}
