/* A pull request comment, or a job summary. */
#include "base/text.h"
#include "render/format.h"
#include "render/markup.h"
#include "render/wording/cause_text.h"
#include "render/wording/decision_text.h"
#include "render/wording/details.h"
#include "render/wording/phrases.h"

#include <string.h>

/* GitHub takes 65,536 characters in a comment. These are the bytes at which each section stops. */
enum {
    CAUSES_END = 12000,
    TABLE_END = 24000,
    DETAILS_END = 52000,
    NOTES_END = 55000,
    ACCEPT_LINES_LIMIT = 4000,
    NAME_LIMIT = 200,
    TEXT_LIMIT = 1000
};

static const char special[] = "<>&\"\\`*_[]|~!$#@";

/* Only inside a code span does GitHub leave alone what looks like a link, a mention or an issue. A backtick
 * would end the span and a bar the table's cell, so those go between spans. */
static const char *code(const char *text, size_t limit)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (text = text_plain(text_cut(text, limit)); *text;) {
        const size_t length = strcspn(text, "`|");
        if (length == 0) {
            fprintf(out, "&#%d;", *text++);
            continue;
        }
        /* CommonMark strips one space from each end of a code span that has both, so such text is padded. */
        const char *pad = text[0] == ' ' && text[length - 1] == ' ' && strspn(text, " ") < length ? " " : "";
        fprintf(out, "`%s%.*s%s`", pad, (int)length, text, pad);
        text += length;
    }
    return writer_close(&writer);
}

/* Markdown is not read inside <pre>, and nothing in the text can close it. */
static const char *preformatted(const char *text)
{
    return text_format("<pre>\n%s</pre>\n", markup_escape(text, "<>&`"));
}

/* As many of the lines as take no more than `limit` bytes once they are escaped. Half a line would mislead.
 */
static const char *whole_lines(const char *text, size_t limit)
{
    const char *end = text;
    for (size_t length = 0; *end; end = strchr(end, '\n') + 1)
        if ((length += strlen(markup_escape(text_copy_part(end, strcspn(end, "\n") + 1), "<>&`"))) > limit)
            return text_format("%.*sFurther lines are left out for size; the text format has them all.\n",
                               (int)(end - text), text);
    return text;
}

static size_t length_of(FILE *out)
{
    return (size_t)ftell(out);
}

static void write_row(FILE *out, const struct report *report, const struct row *row, const bool *columns)
{
    fprintf(out, "| %s | %s |", code(row->key, NAME_LIMIT), phrase_ops(row));
    for (enum axis axis = 0; axis < AXES; axis++) {
        const char *bold = row->axes[axis].status == STATUS_REGRESSED ? "**" : "";
        if (columns[axis])
            fprintf(out, " %s%s%s |", bold, phrase_axis_result(&row->axes[axis], axis), bold);
    }
    if (columns[AXIS_TIME])
        fprintf(out, " %.1f%% | %.1f%% |", row->time_noise, row->time_limit);
    fprintf(out, " %s |\n", phrase_status(report, row));
}

static void write_table(FILE *out, const struct report *report)
{
    bool columns[AXES];
    phrase_columns(report, columns);
    size_t count = columns[AXIS_TIME] ? 3 : 1, left_out = 0;
    fputs("\n| window | ops |", out);
    for (enum axis axis = 0; axis < AXES; axis++)
        if (columns[axis]) {
            fprintf(out, " %s |", phrase_heading(axis));
            count++;
        }
    fprintf(out, "%s |\n|---|---:|", columns[AXIS_TIME] ? " noise | limit |" : "");
    while (count-- > 0)
        fputs("---|", out);
    fputc('\n', out);
    EACH(row, report->verdict->rows)
        if (row_is_notable(*row) && length_of(out) < TABLE_END)
            write_row(out, report, *row, columns);
        else
            left_out += row_is_notable(*row);
    if (left_out > 0)
        fprintf(out, "\n%s more changed windows are left out for size; the other formats have them all.\n",
                number_visible(left_out));
}

static void write_causes(FILE *out, const struct report *report, size_t top)
{
    if (report->first_rise.commit)
        fprintf(out, "\nThe first rise is at %s, %s.\n", code(report->first_rise.commit, NAME_LIMIT),
                code(report->first_rise.subject, NAME_LIMIT));
    const char *causes = cause_text_list(report, top);
    while (top > 0 && strlen(preformatted(causes)) > CAUSES_END)
        causes = cause_text_list(report, top /= 2);
    if (*causes)
        fprintf(out, "\n%s", preformatted(causes));
}

static void write_windows(FILE *out, const struct report *report)
{
    const bool is_folded =
        report->explanation.causes && report->explanation.causes->window_count > CAUSE_WINDOWS_NAMED;
    if (is_folded)
        fprintf(out, "\n<details><summary>The %ss that changed</summary>\n", phrase_noun(report));
    write_table(out, report);
    if (is_folded)
        fputs("\n</details>\n", out);
}

static void write_details(FILE *out, const struct report *report, size_t top)
{
    EACH(row, report->verdict->rows) {
        const char *details = details_beside_causes(report, *row, top);
        if (!*details)
            continue;
        const char *block = text_format("\n<details><summary><code>%s</code></summary>\n\n%s\n</details>\n",
                                        markup_escape(text_plain(text_cut((*row)->key, NAME_LIMIT)), "<>&`"),
                                        preformatted(details));
        if (length_of(out) + strlen(block) > DETAILS_END) {
            fputs("\nFurther sites are left out for size.\n", out);
            return;
        }
        fputs(block, out);
    }
}

static void write_notes(FILE *out, const struct report *report)
{
    const strings notes = phrase_notes(report);
    strings kept = {0};
    size_t length = length_of(out);
    EACH(note, notes) {
        const char *line = text_format("%s\n", text_plain(text_cut(*note, TEXT_LIMIT)));
        length += strlen(preformatted(line));
        if (length < NOTES_END)
            PUSH(kept, line);
    }
    if (kept.count > 0)
        fprintf(out, "\n<details><summary>Notes</summary>\n\n%s\n</details>\n",
                preformatted(text_join(&kept, "")));
}

static void write_next_steps(FILE *out, const struct report *report, size_t top)
{
    if (report->reproduce)
        fprintf(out, "\nTo reproduce: %s\n", code(report->reproduce, TEXT_LIMIT));
    const char *lines = decision_text_lines(report, top);
    if (*lines)
        fprintf(out, "\n%s\n\n%s", decision_text_how(report),
                preformatted(whole_lines(lines, ACCEPT_LINES_LIMIT)));
}

void markdown_verdict(const struct destination *destination, const struct report *report)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    fprintf(out, "### %s: %s\n", phrase_result(report),
            markup_escape(text_cut(decision_text_headline(report), 2 * NAME_LIMIT), special));
    const char *summary =
        text_format("%s%s%s", decision_text_totals(report), *decision_text_totals(report) ? "\n" : "",
                    decision_text_accepted(report));
    if (*summary)
        fprintf(out, "\n%s", preformatted(whole_lines(summary, ACCEPT_LINES_LIMIT)));
    if (report->commits[HEAD])
        fprintf(out, "\nBase %s, head %s.\n", code(report->commits[BASE], NAME_LIMIT),
                code(report->commits[HEAD], NAME_LIMIT));
    write_causes(out, report, destination->top);
    if (row_is_notable(report->verdict->rows.at[0]))
        write_windows(out, report);
    write_details(out, report, destination->top);
    write_notes(out, report);
    write_next_steps(out, report, destination->top);
    fputs(writer_close(&writer), destination->out);
}

void markdown_error(const struct destination *destination, const struct error *error)
{
    fprintf(destination->out, "### NO VERDICT\n\n%s",
            preformatted(text_format("%s\n%s", text_plain(text_cut(error->message, TEXT_LIMIT)),
                                     error->detail ? error->detail : "")));
}
