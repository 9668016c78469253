/* The report for a terminal or a log. */
#include "base/text.h"
#include "render/format.h"
#include "render/table.h"
#include "render/wording/cause_text.h"
#include "render/wording/decision_text.h"
#include "render/wording/details.h"
#include "render/wording/phrases.h"

#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define BOLD "\033[1m"
#define PLAIN "\033[0m"

/* Up to this many, unchanged windows are listed where nothing changed at all. */
enum { QUIET_ROWS_SHOWN = 20 };

static const char *paint(const struct destination *destination, const char *colour)
{
    return destination->colour ? colour : NULL;
}

static const char *colour_of(const struct row *row)
{
    if (row->regressed)
        return RED;
    if (row_has_status(row, STATUS_IMPROVED) && !row->accepted && !row_is_unstable(row))
        return GREEN;
    return row_is_notable(row) ? YELLOW : NULL;
}

static void write_notes(const struct destination *destination, const strings *notes)
{
    EACH(note, *notes)
        fprintf(destination->out, "%snote: %s\n", note == notes->at ? "\n" : "", text_plain(*note));
}

static void add_row(struct table *table, const struct report *report, const struct row *row,
                    const bool *columns)
{
    table_cell(table, text_plain(row->key));
    table_cell(table, phrase_ops(row));
    for (enum axis axis = 0; axis < AXES; axis++)
        if (columns[axis])
            table_cell(table, phrase_axis_result(&row->axes[axis], axis));
    if (columns[AXIS_TIME]) {
        const bool timed = row->time_limit > 0;
        table_cell(table, timed ? text_format("%.1f%%", row->time_noise) : "-");
        table_cell(table, timed ? text_format("%.1f%%", row->time_limit) : "-");
    }
    table_cell(table, phrase_status(report, row));
}

static void add_headings(struct table *table, const struct destination *destination, const bool *columns)
{
    table_after(table, "\n");
    table_line(table, paint(destination, BOLD));
    table_cell(table, "window");
    table_cell(table, "ops");
    for (enum axis axis = 0; axis < AXES; axis++)
        if (columns[axis])
            table_cell(table, phrase_heading(axis));
    if (columns[AXIS_TIME]) {
        table_cell(table, "noise");
        table_cell(table, "limit");
    }
}

static void write_rows(const struct destination *destination, const struct report *report)
{
    bool columns[AXES];
    phrase_columns(report, columns);
    struct table table = {.alignment = "lr"};
    const bool all_quiet =
        !row_is_notable(report->verdict->rows.at[0]) && report->verdict->rows.count <= QUIET_ROWS_SHOWN;
    bool spaced = false, any = false;
    size_t folded = 0;
    EACH(row, report->verdict->rows) {
        if (report_folds(report, *row) && folded++ >= destination->top)
            continue;
        USE_ARENA(destination->scratch);
        const char *details = details_beside_causes(report, *row, destination->top);
        if (all_quiet || row_is_notable(*row) || *details) {
            if (!any)
                add_headings(&table, destination, columns);
            table_after(&table, spaced ? "\n" : "");
            table_line(&table, paint(destination, colour_of(*row)));
            add_row(&table, report, *row, columns);
            any = true;
            spaced = *details;
            table_after(&table, spaced ? text_format("\n%s", details) : "");
        }
        arena_clear(destination->scratch);
    }
    table_write(&table, destination->out);
    if (folded > destination->top)
        fprintf(destination->out, "\nand %s more %s%s under the causes above; --top shows more\n",
                number_visible(folded - destination->top), phrase_noun(report),
                plural(folded - destination->top));
}

void text_verdict(const struct destination *destination, const struct report *report)
{
    const char *colour = report->verdict->result == RESULT_REGRESSED ? BOLD RED : BOLD GREEN;
    fprintf(destination->out, "%s%s%s  %s\n", destination->colour ? colour : "", phrase_result(report),
            destination->colour ? PLAIN : "", decision_text_headline(report));
    const char *totals = decision_text_totals(report);
    if (*totals)
        fprintf(destination->out, "%s\n", totals);
    const char *const parts[] = {decision_text_accepted(report), cause_text_first_rise(report),
                                 cause_text_list(report, destination->top)};
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (*parts[i])
            fprintf(destination->out, "\n%s", parts[i]);
    write_rows(destination, report);
    const strings notes = phrase_notes(report);
    write_notes(destination, &notes);
    const char *ending = decision_text_ending(report, destination->top);
    if (*ending)
        fprintf(destination->out, "\n%s", ending);
}

void text_stability(const struct destination *destination, const struct report *report)
{
    const size_t count = report->verdict->runs[HEAD].count, total = report->verdict->rows.count;
    if (report->verdict->counts.unstable == 0)
        fprintf(destination->out, "STEADY  %zu window%s, the same in %zu runs\n", total, plural(total),
                count);
    else
        fprintf(destination->out, "UNSTABLE  %zu of %zu window%s, over %zu runs\n",
                report->verdict->counts.unstable, total, plural(total), count);
    EACH(row, report->verdict->rows)
        if (row_is_unstable(*row))
            fprintf(destination->out, "\n%s\n%s", text_plain((*row)->key),
                    details_of_row(report, *row, destination->top));
    const strings notes = report_notes(report);
    write_notes(destination, &notes);
}
