/* Explains one window: its ranges, its rows by function, and what moved or varies. */
#include "render/wording/details.h"

#include "render/wording/cause_text.h"
#include "render/wording/phrases.h"

static const char *span_text(long double low, long double high)
{
    const int decimals = number_decimals(high - low);
    return low == high ? number_visible(low)
                       : text_format("%s to %s", number_text(low, decimals), number_text(high, decimals));
}

static void write_ranges(FILE *out, const struct report *report, const struct row *row)
{
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        const struct range *ranges = row->axes[axis].ranges;
        if (!ranges)
            continue;
        const char *base = span_text(amount_value(ranges[BASE].low), amount_value(ranges[BASE].high));
        const char *head = span_text(amount_value(ranges[HEAD].low), amount_value(ranges[HEAD].high));
        if (report->verdict->runs[BASE].at == report->verdict->runs[HEAD].at)
            fprintf(out, "  unstable %s: %s\n", phrase_heading(axis), head);
        else
            fprintf(out, "  unstable %s: %s in base, %s in head\n", phrase_heading(axis), base, head);
    }
}

static void write_varying(FILE *out, const struct report *report, const struct blame *blame, size_t top)
{
    for (size_t i = 0; i < blame->varying.count && i < top; i++) {
        const struct varying_function *variation = &blame->varying.at[i];
        const char *side = report->verdict->runs[BASE].at == report->verdict->runs[HEAD].at ? ""
                           : variation->side == BASE                                        ? " in base"
                                                                                            : " in head";
        fprintf(out, "  varies%s: %s  %s  %s B\n", side, origin_text_name(variation->function),
                origin_text_amount(span_text(variation->low[0], variation->high[0]), AXIS_ALLOCS),
                span_text(variation->low[1], variation->high[1]));
    }
}

static void add_change(struct change_table *changes, const struct blame *blame, struct change change,
                       const char *place)
{
    const struct cause_amounts amounts = cause_amounts_of(blame, change);
    change_table_add(changes, &amounts, place);
}

/* `previous` is the origin of the row above, whose source is not printed twice. */
static void add_function_delta(struct change_table *changes, const struct blame *blame,
                               const struct function_delta *delta, const struct origin *previous)
{
    const struct origin *origin = delta->origin;
    const struct source_frame *source = delta->chain.at[0], *edited = origin->chain.at[0];
    const bool is_here = edited->function == source->function && edited->line == source->line;
    add_change(changes, blame, delta->change,
               text_format("%s%s%s", origin_text_place(changes->root, source, delta->side),
                           is_here ? origin_text_mark(origin) : "", origin_text_operation(delta->operation)));
    change_table_lines(changes, blame, &delta->lines);
    change_table_callers(changes, &delta->chain);
    if (!is_here && (origin->mark != MARK_NONE || origin->declaration))
        change_table_below(changes,
                           text_format("via %s%s", origin_text_place(changes->root, edited, origin->side),
                                       origin_text_mark(origin)));
    if (is_here || !previous || previous->chain.at[0]->function != edited->function ||
        previous->chain.at[0]->line != edited->line)
        change_table_edits(changes, origin);
}

/* A report that does not lead with its causes gives their kinds under the rows, which say the same. */
static void add_kind(struct change_table *changes, const struct report *report, const struct blame *blame,
                     const struct function_delta *delta)
{
    const struct causes *causes = report->explanation.causes;
    if (blame->has_causes && causes && !causes->leads)
        EACH(cause, causes->list)
            if (cause->origin->chain.at[0]->function == delta->chain.at[0]->function)
                cause_text_add_kind(changes, report, cause);
}

static bool is_visible(const struct change_table *changes, struct change change)
{
    EACH_SITE_AXIS(axis)
        if (changes->shows[axis] && change_on(change, axis) != 0)
            return true;
    return false;
}

/* Writes the "explains" line, for the axes on which the window changed. */
static void write_explained(FILE *out, const struct change_table *changes, const struct blame *blame,
                            struct change explained)
{
    static const char *const units[SITE_AXES] = {"allocations", "bytes", "bytes held", "bytes at the peak"};
    strings shares = {0};
    EACH_SITE_AXIS(axis)
        if (changes->shows[axis] && change_on(blame->total, axis) != 0)
            PUSH(shares,
                 text_format("%s of %s %s", number_visible(blame_value(blame, change_on(explained, axis))),
                             number_visible(blame_value(blame, change_on(blame->total, axis))), units[axis]));
    const char *last = shares.at[--shares.count];
    fprintf(out, "  explains %s%s%s\n", text_join(&shares, ", "), shares.count > 0 ? " and " : "", last);
}

static void write_function_deltas(FILE *out, const struct report *report, const struct blame *blame,
                                  size_t top)
{
    struct change_table changes = change_table_open(report->source_root);
    changes.is_whole = blame->is_whole;
    changes.shows[AXIS_NET] = blame->total.net != 0;
    changes.shows[AXIS_PEAK] = blame->explains[AXIS_PEAK];
    if (!is_visible(&changes, blame->total))
        return;
    struct change explained = {0};
    const struct origin *previous = NULL;
    size_t count = 0;
    EACH(delta, blame->deltas)
        if (is_visible(&changes, delta->change) && count++ < top) {
            add_function_delta(&changes, blame, delta, previous);
            add_kind(&changes, report, blame, delta);
            explained = change_sum(explained, delta->change);
            previous = delta->origin;
        }
    const struct change rest = change_sum(blame->total, change_negated(explained));
    if (count > top)
        add_change(&changes, blame, rest,
                   text_format("(the rest: %zu more function%s)", count - top, plural(count - top)));
    else if (is_visible(&changes, rest))
        add_change(&changes, blame, rest, "(the rest: no stack)");
    table_write(&changes.table, out);
    write_explained(out, &changes, blame, explained);
}

static void write_moves(FILE *out, const struct blame *blame, size_t top)
{
    for (size_t i = 0; i < blame->moves.count && i < top; i++) {
        const struct move *move = &blame->moves.at[i];
        fprintf(out, "  moved  %s  %s B  %s -> %s\n",
                origin_text_amount(number_visible(blame_value(blame, move->change.allocs)), AXIS_ALLOCS),
                number_visible(blame_value(blame, move->change.bytes)), origin_text_name(move->from),
                origin_text_name(move->to));
    }
}

static const char *details(const struct report *report, const struct row *row, size_t top,
                           bool with_functions)
{
    const struct blame *blame = report_blame(report, row);
    if (!row_is_notable(row) && !(blame && (blame->moves.count > 0 || blame->fell_unjudged)))
        return "";
    struct writer writer;
    FILE *out = writer_open(&writer);
    const bool rose = row->regressed || row->accepted;
    if (row->why && (rose || !report->verdict->budget))
        fprintf(out, "  why: %s\n", text_plain(row->why));
    write_ranges(out, report, row);
    if (blame && with_functions) {
        if (rose || (row->presence == MATCHED && !blame->is_whole && !row_has_status(row, STATUS_UNSTABLE)))
            write_function_deltas(out, report, blame, top);
        write_moves(out, blame, top);
    }
    if (blame)
        write_varying(out, report, blame, top);
    return writer_close(&writer);
}

const char *details_of_row(const struct report *report, const struct row *row, size_t top)
{
    return details(report, row, top, true);
}

const char *details_beside_causes(const struct report *report, const struct row *row, size_t top)
{
    /* A suite may have many tests that improved, and their sites would bury a regression. */
    const bool is_aside = report->verdict->result == RESULT_REGRESSED && row->name.is_test &&
                          !row->regressed && row_has_status(row, STATUS_IMPROVED);
    return details(report, row, top, !is_aside && !report_folds(report, row));
}
