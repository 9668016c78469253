/* A history for a terminal or a log, and the same lines for Markdown. */
#include "render/format.h"
#include "render/history/phrases.h"
#include "render/markup.h"
#include "render/table.h"

enum { SUBJECT_LIMIT = 72 };

static void write_table(FILE *out, const struct history *history, bool colour)
{
    static const char *const headings[] = {"commit", "result", "allocs", "bytes", "subject"};
    struct table table = {"  ", .alignment = "llrrl"};
    table_line(&table, colour ? "\033[1m" : NULL);
    for (size_t i = 0; i < LENGTH(headings); i++)
        table_cell(&table, headings[i]);
    EACH(commit, history->commits) {
        const char *paint = commit->regressed ? "\033[31m" : commit->problem ? "\033[33m" : NULL;
        table_line(&table, colour ? paint : NULL);
        table_cell(&table, text_format("%.12s", commit->commit));
        table_cell(&table, history_phrase_result(commit));
        table_cell(&table, history_phrase_change(commit->allocs));
        table_cell(&table, history_phrase_change(commit->bytes));
        table_cell(&table, text_plain(text_cut(commit->subject, SUBJECT_LIMIT)));
        const strings details = history_phrase_details(commit);
        EACH(line, details)
            table_after(&table, text_format("      %s\n", *line));
    }
    table_write(&table, out);
}

void text_history(const struct destination *destination, const struct history *history)
{
    write_table(destination->out, history, destination->colour);
    fprintf(destination->out, "\n%s\n", history_phrase_share(history));
}

void markdown_history(const struct destination *destination, const struct history *history)
{
    struct writer writer;
    write_table(writer_open(&writer), history, false);
    fprintf(destination->out, "### %s\n\n<pre>\n%s</pre>\n", history_phrase_share(history),
            markup_escape(writer_close(&writer), "<>&`"));
}
