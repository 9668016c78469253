/* Words the headline of a report, and the lines that accept its failures. */
#include "render/wording/decision_text.h"

#include "base/text.h"
#include "render/wording/phrases.h"

#include <math.h>

enum { NAME_SHOWN = 80, VALUE_SHOWN = 300 };

static const char *waste_text(const struct decision *decision)
{
    strings kinds = {0};
    for (enum waste_kind kind = 0; kind < WASTE_KINDS; kind++)
        if (decision->has_waste[kind] && kind != WASTE_LEAK)
            PUSH(kinds, waste_kind_names[kind]);
    if (kinds.count == 0)
        return decision->has_waste[WASTE_LEAK] ? "a leak" : NULL;
    return text_format("%swaste (%s)", decision->has_waste[WASTE_LEAK] ? "a leak, and " : "",
                       text_join(&kinds, ", "));
}

static const char *kind_text(const struct report *report)
{
    const struct decision *decision = report->decision;
    if (!decision || report->verdict->budget || (!decision->worst && !waste_text(decision)))
        return "";
    const char *waste = waste_text(decision);
    const bool total_fails = decision->total_fails[AXIS_ALLOCS] || decision->total_fails[AXIS_BYTES] ||
                             decision->total_fails[AXIS_NET];
    if (waste && !decision->has_waste[WASTE_LEAK] && report->verdict->result != RESULT_REGRESSED)
        waste = text_format("too little %s to fail", waste);
    /* Memory that is no longer freed may have leaked from a window that did not rise, and was not searched.
     */
    if (!waste && decision->has_evidence && report->verdict->counts.accepted == 0)
        waste = decision->totals.change[AXIS_NET] > 0 ? "more memory held" : "no waste";
    if (total_fails)
        return text_format("%s%sthe total rose by more than %s%%", waste ? waste : "",
                           !waste                         ? ""
                           : text_same(waste, "no waste") ? ", but "
                                                          : ", and ",
                           number_visible(report->verdict->rules->total_threshold));
    const bool something_fell =
        decision->totals.change[AXIS_ALLOCS] < 0 || decision->totals.change[AXIS_BYTES] < 0;
    if (something_fell && !decision->has_waste[WASTE_LEAK])
        return waste ? text_format("a trade-off, with %s", waste) : "a trade-off";
    return waste ? waste : "";
}

const char *decision_text_headline(const struct report *report)
{
    const char *kind = kind_text(report);
    return text_format("%s%s%s", phrase_counts(report), *kind ? ": " : "", kind);
}

/* Such as "+4 allocs (+9.5%), +18 B (+1%)". The bytes held are given if they changed. */
static const char *changes_text(const struct totals *totals)
{
    strings parts = {0};
    for (enum axis axis = 0; axis <= AXIS_NET; axis++) {
        const long double change = totals->change[axis], percent = 100 * change / totals->base[axis];
        const char *share =
            axis == AXIS_NET || change == 0 || totals->base[axis] == 0
                ? ""
                : text_format(" (%s%s%%)", change > 0 ? "+" : "",
                              number_text(percent, fabsl(percent) >= 10  ? 0
                                                   : fabsl(percent) >= 1 ? 1
                                                                         : number_decimals(percent)));
        const bool is_one = axis == AXIS_ALLOCS && fabsl(change) == 1;
        if (axis != AXIS_NET || change != 0)
            PUSH(parts,
                 text_format("%s %s%s", number_signed(change), is_one ? "alloc" : axis_units[axis], share));
    }
    return text_join(&parts, ", ");
}

const char *decision_text_totals(const struct report *report)
{
    const struct row *worst = report->decision ? report->decision->worst : NULL;
    if (!worst || report->verdict->counts.matched < 2 || report->verdict->budget)
        return "";
    struct totals own = {0};
    for (enum axis axis = 0; axis <= AXIS_NET; axis++) {
        own.base[axis] = row_base(worst, axis);
        own.change[axis] = row_change(worst, axis);
    }
    return text_format(
        "all %ss: %s; worst, %s: %s", phrase_noun(report), changes_text(&report->decision->totals),
        text_plain(text_cut(worst->name.is_test ? name_method(&worst->name) : worst->key, NAME_SHOWN)),
        changes_text(&own));
}

const char *decision_text_outcome(const struct report *report, const struct cause *cause)
{
    const struct function_rise *rise = decision_rise(report->decision, cause);
    if (!rise || rise->fails)
        return NULL;
    return rise->accepted_by                     ? "This is accepted."
           : report->verdict->rules->gates_waste ? "This passes --gate waste."
                                                 : NULL;
}

const char *decision_text_accepted(const struct report *report)
{
    strings lines = {0};
    if (report->decision)
        EACH(used, report->decision->used)
            PUSH(lines,
                 text_format("accepted by %s: %s\n",
                             (*used)->commit ? text_format("commit %.12s", (*used)->commit) : "--accept",
                             text_plain(text_cut((*used)->text, VALUE_SHOWN))));
    return text_join(&lines, "");
}

const char *decision_text_how(const struct report *report)
{
    const bool is_one = report->decision->accept_values.count == 1;
    if (report->commits[HEAD])
        return text_format("If the rise is deliberate, add %s to a commit message:",
                           is_one ? "this line" : "these lines");
    return text_format("If the rise is deliberate, pass %s in quotes to %s--accept:",
                       is_one ? "this line" : "each of these lines",
                       report->verdict->budget ? "--update " : "");
}

const char *decision_text_lines(const struct report *report, size_t top)
{
    if (!report->decision)
        return "";
    const strings *values = &report->decision->accept_values;
    const size_t most = report->decision->failing_causes + top;
    strings lines = {0};
    for (size_t i = 0; i < values->count && i < most; i++)
        PUSH(lines, text_format(ACCEPT_TRAILER " %s\n", values->at[i]));
    if (values->count > most)
        PUSH(lines, text_format("and %s more; --top shows more\n", number_visible(values->count - most)));
    return text_join(&lines, "");
}

const char *decision_text_ending(const struct report *report, size_t top)
{
    const char *lines = decision_text_lines(report, top);
    return *lines ? text_format("%s\n%s", decision_text_how(report), lines) : "";
}
