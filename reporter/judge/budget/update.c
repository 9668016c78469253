/* Works out the new limits of each entry, and adds entries for the windows that have none. */
#include "judge/budget/update.h"

#include "base/text.h"
#include "judge/budget/matching.h"
#include "judge/compare/soundness.h"

/* Returns the smallest limit for `ops` operations under which the amount passes. */
static int64_t total_for(struct amount amount, int64_t ops)
{
    const int128 scaled = (int128)amount.total * ops, total = scaled / amount.ops + (scaled % amount.ops > 0);
    return total > INT64_MAX ? INT64_MAX : total < -INT64_MAX ? -INT64_MAX : (int64_t)total;
}

/* A window that cleans up after others has a net below zero, which rises when they allocate less. So a limit
 * goes below zero only if --gate names net. */
static struct amount amount_to_limit(const struct row *row, enum axis axis, const struct rules *rules)
{
    struct amount used = axis_amount(row->figures[HEAD], axis);
    if (axis == AXIS_NET && !rules->named_gates[axis] && used.total != UNKNOWN && used.total < 0)
        used.total = 0;
    return used;
}

/* Returns the smallest limit under which all of the entry's windows pass. If a window exceeds the present
 * limit and is not accepted, the limit stays as it is. */
static struct amount needed_limit(const struct entry_match *match, enum axis axis, const struct rules *rules)
{
    const struct amount old = budget_limit(match->entry, axis);
    struct amount needed = {UNKNOWN, 1};
    EACH(row, match->rows) {
        struct amount used = amount_to_limit(*row, axis, rules);
        if (old.total != UNKNOWN &&
            ((*row)->presence != MATCHED ||
             (amount_difference(old, used) > 0 &&
              (!name_matches_any(&(*row)->name, &rules->accepts) ||
               amount_difference(old, axis_amount((*row)->figures[HEAD], axis)) <= 0))))
            used = old;
        if (needed.total == UNKNOWN || amount_difference(needed, used) > 0)
            needed = used;
    }
    return needed;
}

/* Raising a limit that several windows share would raise it for all of them. */
static struct error *check_all_accepted(const struct budget *budget, const struct entry_match *match,
                                        const struct rules *rules)
{
    const char *pattern = match->entry->pattern;
    EACH(row, match->rows)
        if (!name_matches_any(&(*row)->name, &rules->accepts))
            return error_new(
                "%s: raising %s would loosen %s too, which is not accepted; pass --accept %s, or "
                "split the entry",
                budget->path, pattern, (*row)->key, text_shell_words(&pattern, 1));
    return NULL;
}

/* An entry takes the run's own ops, so that a limit such as 10 allocations in 3 ops needs no rounding. It
 * keeps its ops if its axes need different ones. */
static struct budget_entry entry_for(struct budget_entry entry, const struct amount needed[COUNTED_AXES])
{
    int64_t ops = 0;
    bool one_ops = true;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        if (entry.limits[axis] != UNKNOWN && axis != AXIS_PEAK) {
            one_ops &= ops == 0 || ops == needed[axis].ops;
            ops = needed[axis].ops;
        }
    if (one_ops && ops > 0)
        entry.ops = ops;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        if (entry.limits[axis] != UNKNOWN)
            entry.limits[axis] = total_for(needed[axis], axis == AXIS_PEAK ? 1 : entry.ops);
    return entry;
}

static struct error *update_entry(const struct budget *budget, const struct entry_match *match,
                                  const struct rules *rules, strings *changes)
{
    const struct budget_entry old = *match->entry;
    struct amount needed[COUNTED_AXES] = {0};
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        if (old.limits[axis] == UNKNOWN)
            continue;
        EACH(row, match->rows)
            if ((*row)->presence == MATCHED)
                TRY(matching_check_known(budget, *row, axis));
        needed[axis] = needed_limit(match, axis, rules);
    }
    const struct budget_entry updated = entry_for(old, needed);
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        const struct amount from = budget_limit(&old, axis), to = budget_limit(&updated, axis);
        const int128 step = from.total == UNKNOWN ? 0 : amount_difference(from, to);
        if (step > 0)
            TRY(check_all_accepted(budget, match, rules));
        if (step == 0)
            continue;
        *match->entry = updated;
        PUSH(*changes, text_format("%s %s: %s %s -> %s%s", step < 0 ? "tightened" : "raised", old.pattern,
                                   axis_names[axis], number_visible(amount_value(from)),
                                   number_visible(amount_value(to)), axis == AXIS_PEAK ? "" : " per op"));
    }
    return NULL;
}

/* Gives an entry the limits that --gate names and it lacks. By default that is net, if it was measured. */
static struct error *widen_entry(const struct budget *budget, const struct entry_match *match,
                                 const struct rules *rules, strings *changes)
{
    struct budget_entry *entry = match->entry;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        bool is_wanted =
            entry->limits[axis] == UNKNOWN && (rules->gates_chosen ? rules->gates[axis] : axis == AXIS_NET);
        bool selected = false;
        EACH(row, match->rows) {
            selected |= (*row)->presence == MATCHED;
            is_wanted &= rules->gates_chosen || (*row)->figures[HEAD]->net != UNKNOWN;
        }
        if (!is_wanted || !selected)
            continue;
        EACH(row, match->rows)
            TRY(matching_check_known(budget, *row, axis));
        entry->limits[axis] = total_for(needed_limit(match, axis, rules), axis == AXIS_PEAK ? 1 : entry->ops);
        PUSH(*changes, text_format("limited %s: %s", entry->pattern, axis_names[axis]));
    }
    return NULL;
}

static struct error *add_entry(struct budget *budget, const struct row *row, const struct rules *rules,
                               strings *changes)
{
    struct budget_entry entry = {matching_pattern_for(row->key), .ops = row->figures[HEAD]->ops};
    bool limited = false;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        limited |= rules->gates[axis];
        if (rules->gates[axis] && (axis != AXIS_NET || rules->named_gates[axis]))
            TRY(matching_check_known(budget, row, axis));
        entry.limits[axis] = rules->gates[axis] ? amount_to_limit(row, axis, rules).total : UNKNOWN;
    }
    if (!limited)
        return error_new("%s: a budget has no times; give --gate some of allocs,bytes,net,peak,mapped",
                         budget->path);
    PUSH(budget->entries, entry);
    PUSH(*changes, text_format("added %s", row->key));
    return NULL;
}

struct error *update_budget(struct budget *budget, struct run *run, const struct rules *rules,
                            strings *changes)
{
    struct matching matching;
    TRY(matching_find(budget, run, rules, &matching));
    TRY(soundness_check_finished(matching.verdict, true));
    for (size_t i = 0; i < budget->entries.count; i++) {
        const struct entry_match *match = &matching.matches[i];
        const struct name name = name_parse(match->entry->pattern);
        if (match->matches_any) {
            TRY(update_entry(budget, match, rules, changes));
            TRY(widen_entry(budget, match, rules, changes));
        } else if (name_matches_any(&name, &rules->accepts)) {
            match->entry->dropped = true;
            PUSH(*changes, text_format("dropped %s", name.full));
        }
    }
    EACH(row, matching.verdict->rows)
        if ((*row)->presence == ADDED)
            TRY(add_entry(budget, *row, rules, changes));
    return NULL;
}
