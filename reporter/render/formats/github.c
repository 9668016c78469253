/* GitHub's workflow commands: an annotation on the line to blame, for each window that regressed, or if
 * several did, for each cause. */
#include "base/text.h"
#include "model/hunks.h"
#include "render/format.h"
#include "render/spot.h"
#include "render/wording/cause_text.h"
#include "render/wording/decision_text.h"
#include "render/wording/details.h"
#include "render/wording/phrases.h"

#include <string.h>

/* GitHub shows no more errors than this for one step. */
enum { ANNOTATIONS = 10, MESSAGE_LIMIT = 4000, NAME_LIMIT = 200 };

static const char in_message[] = "%\r\n", in_property[] = "%\r\n:,";

static void write_escaped(FILE *out, const char *text, const char *special)
{
    for (; *text; text++)
        if (strchr(special, *text))
            fprintf(out, "%%%02X", *text);
        else
            fputc(*text, out);
}

static void annotate(FILE *out, struct spot spot, const char *title, const char *message, const char *ending)
{
    fputs("::error ", out);
    if (spot.file) {
        fputs("file=", out);
        write_escaped(out, text_plain(spot.file), in_property);
        fprintf(out, ",line=%jd,", (intmax_t)spot.line);
    }
    fputs("title=", out);
    write_escaped(out, title, in_property);
    fputs("::", out);
    write_escaped(out, text_cut(message, MESSAGE_LIMIT), in_message);
    write_escaped(out, ending, in_message);
    fputc('\n', out);
}

/* Maps a line of the merge commit that was built to the pull request's own head. A line that only the merge
 * has gets no place. */
static struct spot spot_of(const struct report *report, const struct origin *origin)
{
    const struct spot built = origin ? spot_as_built(report, origin) : (struct spot){0};
    const struct changed_file *file = hunks_file(report->annotation_hunks, BASE, built.file);
    if (!file || !text_same(file->path, built.file))
        return built;
    const int64_t line = changed_file_map_line(file, built.line);
    return (struct spot){file->other && line > 0 ? file->other->path : NULL, line};
}

static const struct origin *first_origin(const struct blame *blame)
{
    return !blame                     ? NULL
           : blame->origins.count > 0 ? blame->origins.at[0]
           : blame->deltas.count > 0  ? blame->deltas.at->origin
                                      : NULL;
}

static void annotate_cause(FILE *out, const struct report *report, const struct cause *cause,
                           const char *ending)
{
    const size_t count = cause->windows.count;
    const char *subject = count == 1 ? text_plain(text_cut(cause->windows.at->row->key, NAME_LIMIT))
                                     : text_format("%s %ss", number_visible(count), phrase_noun(report));
    annotate(out, spot_of(report, cause->origin), text_format("%s regressed", subject),
             text_format("%s%s", cause_text_one(report, cause), cause_text_first_rise(report)), ending);
}

void github_verdict(const struct destination *destination, const struct report *report)
{
    const struct causes *causes = report->explanation.causes;
    const bool by_cause = causes && report->verdict->counts.regressed > 0 &&
                          (causes->window_count > 1 || report->verdict->rules->gates_waste);
    const char *ending = decision_text_ending(report, destination->top);
    size_t written = 0;
    for (size_t i = 0; by_cause && i < causes->list.count && written < ANNOTATIONS; i++) {
        const struct function_rise *rise = decision_rise(report->decision, &causes->list.at[i]);
        if (rise && rise->fails) {
            annotate_cause(destination->out, report, &causes->list.at[i], ending);
            written++;
        }
    }
    const bool has_annotated_causes = written > 0;
    for (size_t i = 0; i < report->verdict->counts.regressed && written < ANNOTATIONS; i++) {
        const struct row *row = report->verdict->rows.at[i];
        const struct blame *blame = report_blame(report, row);
        if (has_annotated_causes && blame && blame->has_causes)
            continue;
        annotate(destination->out, spot_of(report, first_origin(blame)),
                 text_format("%s regressed", text_plain(text_cut(row->key, NAME_LIMIT))),
                 text_format("%s\n%s%s", phrase_rises(row), details_of_row(report, row, destination->top),
                             cause_text_first_rise(report)),
                 ending);
        written++;
    }
    const char *accepted = decision_text_accepted(report);
    if (*accepted) {
        fputs("::notice title=allocdiff accepted a rise::", destination->out);
        write_escaped(destination->out, text_cut(accepted, MESSAGE_LIMIT), in_message);
        fputc('\n', destination->out);
    }
}

void github_error(const struct destination *destination, const struct error *error)
{
    annotate(destination->out, (struct spot){0}, "allocdiff has no verdict", text_plain(error->message), "");
}
