/* Writes each cause as a row, with the windows that it moved under it. */
#include "render/wording/cause_text.h"

#include "load/merge/tests.h"
#include "render/wording/decision_text.h"
#include "render/wording/phrases.h"
#include "render/wording/waste_text.h"

#include <string.h>

enum { WINDOW_NAME_SHOWN = 80, SUBJECT_SHOWN = 200 };

/* A test is shown without its executable's name, unless the cause has tests of several executables. */
static const char *short_name(const struct cause *cause, const struct row *row)
{
    const size_t length = row->name.is_test ? test_prefix_length(row->key) : 0;
    EACH(other, cause->windows)
        if (strncmp(other->row->key, row->key, length) != 0)
            return row->key + strlen("test:");
    return row->key + length;
}

static const char *windows_text(const struct report *report, const struct cause *cause)
{
    const size_t count = cause->windows.count;
    if (count == 1)
        return text_format("in %s", text_plain(text_cut(cause->windows.at->row->key, WINDOW_NAME_SHOWN)));
    strings named = {0};
    for (const struct cause_window *window = cause->windows.at;
         named.count < count && named.count < CAUSE_WINDOWS_NAMED; window++)
        PUSH(named,
             text_format("%s %s", text_plain(text_cut(short_name(cause, window->row), WINDOW_NAME_SHOWN)),
                         number_signed(cause_amount(&window->amounts, cause->axis))));
    return text_format("in %s %ss%s %s", number_visible(count), phrase_noun(report),
                       count > named.count ? "; most:" : ":", text_join(&named, ", "));
}

static const char *evidence_of(const struct report *report, const struct new_waste *waste)
{
    const char *name = waste->original ? origin_text_name(waste->original->function) : NULL,
               *place = waste->original ? phrase_place(report->source_root, waste->original) : "";
    return waste_evidence(waste->example, *place ? text_format("%s (%s)", name, place) : name);
}

const char *cause_text_evidence(const struct report *report, const struct cause *cause)
{
    if (cause_waste(cause))
        return evidence_of(report, cause_waste(cause));
    if (cause->kind == CAUSE_FALL)
        return NULL;
    return cause->kind == CAUSE_LARGER ? "No more blocks than before, but bigger ones."
           : cause->amounts.allocs > 0 ? "More blocks than before."
                                       : "Its blocks stay allocated for longer.";
}

const char *cause_text_cure(const struct cause *cause)
{
    if (cause_waste(cause))
        return waste_cure(cause_waste(cause)->example);
    return cause->kind == CAUSE_FALL ? NULL : "Accept it if it is meant.";
}

void cause_text_add_kind(struct change_table *changes, const struct report *report, const struct cause *cause)
{
    /* Without --stacks=waste nothing was looked for, and "more" would wrongly suggest that there is no
     * waste. */
    if (cause->kind >= CAUSE_LARGER && cause->kind != CAUSE_FALL && cause->windows.at->blame->has_waste)
        change_table_below(
            changes, text_format("%s: %s", cause_kind_name(cause->kind), cause_text_evidence(report, cause)));
    for (enum waste_kind kind = 0; kind < WASTE_KINDS; kind++) {
        const struct new_waste *waste = &cause->waste[kind];
        if (!waste->example)
            continue;
        const char *bytes = origin_text_amount(number_visible(waste->bytes), AXIS_BYTES),
                   *amount = waste->allocs > 0
                                 ? text_format("%s, %s",
                                               origin_text_amount(number_visible(waste->allocs), AXIS_ALLOCS),
                                               bytes)
                                 : bytes;
        change_table_below(
            changes, text_format("%s (%s): %s", waste_kind_names[kind], amount, evidence_of(report, waste)));
        change_table_below(changes, text_format("  %s", waste_cure(waste->example)));
    }
    const char *outcome = decision_text_outcome(report, cause);
    if (outcome)
        change_table_below(changes, outcome);
}

static void add_cause(struct change_table *changes, const struct report *report, const struct cause *cause)
{
    const struct origin *origin = cause->origin;
    change_table_add(
        changes, &cause->amounts,
        text_format("%s%s%s%s", origin_text_place(changes->root, origin->chain.at[0], origin->side),
                    cause->has_other_functions ? " and other functions" : "", origin_text_mark(origin),
                    origin_text_operation(origin->allocator ? NULL : origin->operation)));
    if (report->verdict->rows.count > 1)
        change_table_below(changes, windows_text(report, cause));
    change_table_edits(changes, origin);
    /* The lines are one window's, so they would not add up to the figures of several. */
    if (cause->windows.count == 1)
        change_table_lines(changes, cause->windows.at->blame, &origin->lines);
    if (origin->allocator)
        change_table_below(
            changes, text_format("allocated in %s%s",
                                 origin_text_place(changes->root, origin->allocator, origin->allocator_side),
                                 origin_text_operation(origin->operation)));
    change_table_callers(changes, &origin->chain);
    cause_text_add_kind(changes, report, cause);
}

static void add_causes(struct change_table *changes, const struct report *report, const struct cause *first,
                       size_t count)
{
    for (const struct cause *cause = first; cause < first + count; cause++) {
        changes->shows[AXIS_NET] |= cause->has_net && cause->explains[AXIS_NET];
        changes->shows[AXIS_PEAK] |= cause->has_peak && cause->explains[AXIS_PEAK];
    }
    for (const struct cause *cause = first; cause < first + count; cause++)
        add_cause(changes, report, cause);
}

static const char *text_of(struct change_table *changes)
{
    struct writer writer;
    table_write(&changes->table, writer_open(&writer));
    return writer_close(&writer);
}

const char *cause_text_list(const struct report *report, size_t top)
{
    const struct causes *causes = report->explanation.causes;
    if (!causes || !causes->leads)
        return "";
    const size_t count = causes->list.count < top ? causes->list.count : top,
                 more = causes->list.count - count;
    struct change_table changes = change_table_open(report->source_root);
    add_causes(&changes, report, causes->list.at, count);
    struct cause_amounts hidden = {0};
    for (size_t i = count; i < causes->list.count; i++)
        cause_amounts_add(&hidden, causes->list.at[i].amounts);
    if (more > 0)
        change_table_add(
            &changes, &hidden,
            text_format("and %s more cause%s; --top shows more", number_visible(more), plural(more)));
    bool has_rest = false;
    EACH_SITE_AXIS(axis)
        has_rest |= changes.shows[axis] && cause_amount(&causes->rest, axis) != 0;
    if (has_rest)
        change_table_add(&changes, &causes->rest, "(the rest)");
    return text_of(&changes);
}

const char *cause_text_one(const struct report *report, const struct cause *cause)
{
    struct change_table changes = change_table_open(report->source_root);
    add_causes(&changes, report, cause, 1);
    return text_of(&changes);
}

const char *cause_text_first_rise(const struct report *report)
{
    if (!report->first_rise.commit)
        return "";
    return text_format("first rise: %.12s  %s\n", text_plain(report->first_rise.commit),
                       text_plain(text_cut(report->first_rise.subject, SUBJECT_SHOWN)));
}
