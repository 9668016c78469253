/* Words the results, changes and notes of a verdict. */
#include "render/wording/phrases.h"

#include "base/files.h"
#include "base/text.h"
#include "model/report.h"

enum { REBUILT_SHOWN = 6 };

const char *phrase_result(const struct report *report)
{
    if (report->verdict->budget)
        return report->verdict->result == RESULT_REGRESSED ? "OVER BUDGET" : "WITHIN BUDGET";
    return (const char *const[]){"NO REGRESSION", "IMPROVED", "REGRESSED"}[report->verdict->result];
}

static void add_count(strings *parts, size_t count, const char *what)
{
    if (count > 0)
        PUSH(*parts, text_format("%s %s", number_visible(count), what));
}

const char *phrase_noun(const struct report *report)
{
    EACH(row, report->verdict->rows)
        if (!(*row)->name.is_test)
            return "window";
    return "test";
}

static const char *narrowing_text(const struct rules *rules)
{
    return text_plain(
        text_format("%s%s%s%s", rules->within ? " within " : "", rules->within ? rules->within : "",
                    rules->withouts.count ? " without " : "", text_join(&rules->withouts, " and ")));
}

static const char *causes_text(const struct report *report)
{
    const struct causes *causes = report->explanation.causes;
    if (!causes || causes->window_count < 2 || report->verdict->result == RESULT_NEUTRAL ||
        (report->verdict->result == RESULT_IMPROVED && causes->list.at->kind != CAUSE_FALL))
        return "";
    return text_format(", by %s cause%s", number_visible(causes->list.count), plural(causes->list.count));
}

/* Whether this is the window of what an executable that has tests allocates outside them. */
static bool is_set_up(const struct row *row)
{
    const struct window *window = row->repeats[row->repeats[HEAD] ? HEAD : BASE][0];
    return window->test && window->test->is_executable && window->test->suite->tests.count > 0;
}

struct row_counts {
    size_t total, added, removed;
};

/* The set-up is no test, so it is counted only if its figures are news. That it comes or goes with its
 * executable is none, unless it lacks a budget. */
static struct row_counts count_rows(const struct verdict *verdict)
{
    struct row_counts counts = {0};
    EACH(each, verdict->rows) {
        const struct row *row = *each;
        const bool is_news = row->presence == MATCHED || verdict->budget ? row_is_notable(row)
                                                                         : row->regressed || row->accepted;
        if (is_set_up(row) && !is_news)
            continue;
        counts.total++;
        counts.added += row->presence == ADDED;
        counts.removed += row->presence == REMOVED;
    }
    return counts.total > 0
               ? counts
               : (struct row_counts){verdict->rows.count, verdict->counts.added, verdict->counts.removed};
}

const char *phrase_counts(const struct report *report)
{
    const struct row_counts counts = count_rows(report->verdict);
    const size_t total = counts.total;
    const bool improved = report->verdict->result == RESULT_IMPROVED && !report->verdict->budget;
    const size_t leading = improved ? report->verdict->counts.improved : report->verdict->counts.regressed;
    strings parts = {0};
    PUSH(parts, text_format("%s%s %s%s%s%s", leading ? text_format("%s of ", number_visible(leading)) : "",
                            number_visible(total), phrase_noun(report), plural(total),
                            narrowing_text(report->verdict->rules), causes_text(report)));
    add_count(&parts, improved ? 0 : report->verdict->counts.improved,
              report->verdict->budget ? "with slack" : "improved");
    add_count(&parts, report->verdict->counts.accepted, "accepted");
    add_count(&parts, report->verdict->counts.unstable, "unstable");
    add_count(&parts, counts.added, report->verdict->budget ? "with no budget" : "new");
    add_count(&parts, counts.removed, "removed");
    return text_join(&parts, ", ");
}

const char *phrase_axis_result(const struct axis_result *axis_result, enum axis axis)
{
    const struct amount base = axis_result->amounts[BASE], head = axis_result->amounts[HEAD];
    const long double change = axis_result_change(axis_result);
    if (change == 0) {
        const struct amount known = head.total != UNKNOWN ? head : base;
        if (known.total == UNKNOWN)
            return "-";
        return (axis == AXIS_TIME ? number_duration : number_visible)(amount_value(known));
    }
    if (axis == AXIS_TIME)
        return text_format("%s -> %s%s", number_duration(amount_value(base)),
                           number_duration(amount_value(head)),
                           base.total ? text_format("  (%+.1Lf%%)", 100 * change / amount_value(base)) : "");
    const long double smallest =
        base.total && amount_value(base) < 1 ? amount_value(base) : amount_value(head);
    const int decimals = number_decimals(change) > number_decimals(smallest) ? number_decimals(change)
                                                                             : number_decimals(smallest);
    return text_format("%s -> %s  (%s)", number_text(amount_value(base), decimals),
                       number_text(amount_value(head), decimals), number_signed(change));
}

const char *phrase_ops(const struct row *row)
{
    const struct figures *last = row->figures[row->figures[HEAD] ? HEAD : BASE];
    const int64_t first = row->repeats[BASE] ? row->figures[BASE]->ops : last->ops;
    if (first != last->ops)
        return text_format("%s -> %s", number_visible(first), number_visible(last->ops));
    return number_visible(last->ops);
}

const char *phrase_status(const struct report *report, const struct row *row)
{
    strings words = {0}, looks = {0};
    if (row->presence != MATCHED)
        PUSH(words, row->presence == REMOVED ? "removed" : report->verdict->budget ? "no budget" : "new");
    if (row->regressed || row->accepted)
        PUSH(words, row->accepted ? "accepted" : report->verdict->budget ? "over budget" : "regressed");
    else if (row_has_status(row, STATUS_IMPROVED))
        PUSH(words, report->verdict->budget ? "slack" : "improved");
    if (row_is_unstable(row))
        PUSH(words, "unstable");
    for (enum axis axis = 0; axis < AXES; axis++)
        if (row->axes[axis].worth_a_look)
            PUSH(looks, axis_names[axis]);
    if (looks.count > 0 && !row->regressed && !row->accepted)
        PUSH(words, text_format("worth a look: %s", text_join(&looks, ", ")));
    return text_join(&words, ", ");
}

static bool fell_unjudged(const struct report *report, const struct row *row, enum axis axis)
{
    const struct blame *blame = report_blame(report, row);
    return axis <= AXIS_PEAK && blame && blame->fell_unjudged && blame->explains[axis];
}

void phrase_columns(const struct report *report, bool shown[AXES])
{
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        shown[axis] = axis <= AXIS_BYTES;
    shown[AXIS_TIME] = !report->verdict->time_reason;
    /* Net and peak usually rise along with bytes, so they get a column only if they are gated or moved by
     * themselves. */
    EACH(row, report->verdict->rows)
        for (enum axis axis = AXIS_NET; axis < COUNTED_AXES; axis++) {
            const struct axis_result *axis_result = &(*row)->axes[axis];
            shown[axis] |= report->verdict->budget ? axis_result->status != STATUS_NONE
                                                   : report->verdict->rules->gates[axis] ||
                                                         (axis_result->worth_a_look &&
                                                          (axis > AXIS_PEAK || !(*row)->regressed)) ||
                                                         fell_unjudged(report, *row, axis);
        }
}

const char *phrase_heading(enum axis axis)
{
    return axis == AXIS_PEAK ? axis_names[axis] : text_format("%s/op", axis_names[axis]);
}

const char *phrase_path(const char *root, const char *path)
{
    const char *inside = path ? path_under(path, root) : NULL;
    return inside ? inside : path;
}

const char *phrase_place(const char *root, const struct source_frame *source)
{
    const struct frame *frame = source->frame;
    if (source->file)
        return text_plain(text_format("%s:%jd", phrase_path(root, source->file), (intmax_t)source->line));
    if (!frame->module || source->function->is_unnamed)
        return "";
    return text_plain(text_format("%s+0x%jx", module_name(frame->module), (uintmax_t)frame->offset));
}

const char *phrase_rises(const struct row *row)
{
    strings parts = {0};
    for (enum axis axis = 0; axis < AXES; axis++)
        if (row->axes[axis].status == STATUS_REGRESSED)
            PUSH(parts,
                 text_format("%s %s", phrase_heading(axis), phrase_axis_result(&row->axes[axis], axis)));
    if (row->has_failing_waste)
        PUSH(parts, "new waste");
    return text_join(&parts, ", ");
}

static const char *rebuilt_note(const struct report *report)
{
    strings shown = report->verdict->rebuilt;
    shown.count = shown.count < REBUILT_SHOWN ? shown.count : REBUILT_SHOWN;
    const size_t more = report->verdict->rebuilt.count - shown.count;
    return text_format("new build IDs in head: %s%s", text_join(&shown, ", "),
                       more ? text_format(" and %zu more", more) : "");
}

/* Names the axes that rose, or were explained, in a window that passed only because they are not gated. */
static void add_gate_advice(strings *notes, const struct report *report)
{
    strings wanted = {0}, gates = {0};
    for (enum axis axis = 0; axis < AXES && !report->verdict->budget; axis++) {
        bool moved = false;
        EACH(each, report->verdict->rows) {
            const struct row *row = *each;
            moved |= !row->regressed && !row->accepted && !row->why && !row->is_tool &&
                     !report->verdict->rules->gates_waste &&
                     (row->axes[axis].worth_a_look || fell_unjudged(report, row, axis));
        }
        if (moved && !report->verdict->rules->gates[axis] && axis != AXIS_TIME)
            PUSH(wanted, axis_names[axis]);
        if (axis == AXIS_TIME ? report->verdict->rules->gates[axis] && !report->verdict->time_reason
                              : moved || report->verdict->rules->gates[axis])
            PUSH(gates, axis_names[axis]);
    }
    if (wanted.count > 0)
        PUSH(*notes, text_format("%s moved, but %s not gated; to fail on a rise, pass --gate %s",
                                 text_join(&wanted, " and "), wanted.count > 1 ? "are" : "is",
                                 text_join(&gates, ",")));
}

strings phrase_notes(const struct report *report)
{
    strings notes = report_notes(report);
    if (report->verdict->counts.regressed > 0 && !report_blame(report, report->verdict->rows.at[0]) &&
        row_alloc_status(report->verdict->rows.at[0]) == STATUS_REGRESSED)
        PUSH(notes, "to see which line did it, record with `allocdiff run --stacks`");
    if (report->verdict->budget && report->verdict->counts.improved + report->verdict->counts.added > 0)
        PUSH(notes, "--update takes up the slack, and adds the windows that have no budget");
    add_gate_advice(&notes, report);
    if (report->verdict->rebuilt.count > 0)
        PUSH(notes, rebuilt_note(report));
    if (report->verdict->time_reason && !report->verdict->budget && report->verdict->rules->gates_chosen &&
        report->verdict->rules->gates[AXIS_TIME])
        PUSH(notes, text_format("time is unreliable, and not judged: %s", report->verdict->time_reason));
    return notes;
}
