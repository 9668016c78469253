#include "compare/check.h"

#include "base/text.h"
#include "compare/conditions.h"
#include "compare/counts.h"
#include "compare/select.h"

#include <string.h>

/* An entry, and the windows that it limits. */
struct coverage {
    struct budget_entry *entry;
    VECTOR(struct row *) rows;
    bool matches_any; /* even one that the rules leave out */
};

struct matching {
    struct verdict *verdict;
    struct coverage *coverages; /* one for each entry */
    struct map literal;         /* those with no wildcard, by pattern */
    VECTOR(struct coverage *) globs;
    struct map windows; /* all of the run's, by key */
};

/* A pattern that matches this key alone. */
static const char *literal_pattern(const char *key)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (; *key; key++)
        fprintf(out, "%s%c", strchr("*?[\\", *key) ? "\\" : "", *key);
    return writer_close(&writer);
}

static void cover(struct coverage *coverage, struct row *row, bool selected, bool *covered)
{
    if (!coverage || (coverage->rows.count > 0 && coverage->rows.at[coverage->rows.count - 1] == row))
        return;
    /* As with --filter, "*" is about named windows where there are any. */
    if (row->is_process && !selected && !text_starts(coverage->entry->pattern, "proc"))
        return;
    coverage->matches_any = true;
    *covered = true;
    PUSH(coverage->rows, row);
}

static struct error *match_window(struct matching *matching, const struct run *run,
                                  const struct window *const *window)
{
    const struct rules *rules = matching->verdict->rules;
    const struct name *name = &(*window)->name;
    const bool selected = select_judges(rules, *window, run->has_named),
               allowed = select_allows(rules, *window);
    struct row *row = NEW(struct row, .key = name->key, .name = *name, .is_process = (*window)->is_process,
                          .repeats[HEAD] = (const struct window **)window,
                          .figures[HEAD] = &(*window)->figures, .presence = allowed ? ADDED : REMOVED);
    bool covered = false;
    /* `parse` stands for `parse(size: 4)` too, unless it is a window of its own, with limits of its own. */
    const char *path = name_path(name);
    const char *taken = path != name->key && map_get(&matching->windows, path) ? literal_pattern(path) : NULL;
    const char *const spellings[] = {name->full, name->key, taken ? name->key : path};
    for (size_t i = 0; i < LENGTH(spellings); i++)
        cover(map_get(&matching->literal, spellings[i]), row, selected, &covered);
    EACH(glob, matching->globs)
        if (name_matches(name, (*glob)->entry->pattern) && !text_same((*glob)->entry->pattern, taken))
            cover(*glob, row, selected, &covered);
    if (!allowed || !(selected || covered))
        return NULL;
    if ((*window)->problem)
        return run_window_error(run, *window);
    if (covered)
        row->presence = MATCHED;
    PUSH(matching->verdict->rows, row);
    return NULL;
}

/* Gives the verdict its rows, and each entry those that it matches. A row that the rules leave out is
 * REMOVED. */
static struct error *match(const struct budget *budget, struct run *run, const struct rules *rules,
                           struct matching *matching)
{
    *matching = (struct matching){.verdict = NEW(struct verdict, .rules = rules, .budget = budget->path,
                                                 .time_reason = "a budget has no times"),
                                  .coverages = mem_alloc(budget->entries.count, sizeof *matching->coverages)};
    PUSH(matching->verdict->runs[HEAD], run);
    TRY(conditions_check_runs(matching->verdict));
    TRY(select_check_patterns(rules, matching->verdict->runs));
    for (size_t i = 0; i < budget->entries.count; i++) {
        struct coverage *coverage = &matching->coverages[i];
        coverage->entry = &budget->entries.at[i];
        if (coverage->entry->dropped)
            continue;
        if (strpbrk(coverage->entry->pattern, "*?[\\"))
            PUSH(matching->globs, coverage);
        else
            *map_slot(&matching->literal, coverage->entry->pattern) = coverage;
    }
    struct map keys = {0};
    EACH(window, run->windows)
        *map_slot(&matching->windows, (*window)->name.key) = *window;
    EACH(window, run->windows)
        TRY(match_window(matching, run, (const struct window *const *)window));
    EACH(row, matching->verdict->rows) {
        void **twin = map_slot(&keys, (*row)->key);
        if (*twin)
            return error_new("%s: %s and %s have the same key; rename one", run->path,
                             ((struct row *)*twin)->name.full, (*row)->name.full);
        *twin = *row;
    }
    return NULL;
}

static struct error *check_known(const struct budget *budget, const struct row *row, enum axis axis)
{
    if (axis_amount(row->figures[HEAD], axis).total != UNKNOWN)
        return NULL;
    return error_new("%s: %s: its %s is limited but null; record with --peak (COUNTALLOC_PEAK=1), or with "
                     "--stacks=live for "
                     "net under --within",
                     budget->path, row->key, axis_names[axis]);
}

static struct error *apply_limits(const struct budget *budget, const struct budget_entry *entry,
                                  struct row *row)
{
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        const struct amount limit = budget_limit(entry, axis);
        struct amount *tightest = &row->findings[axis].amounts[BASE];
        if (limit.total == UNKNOWN)
            continue;
        TRY(check_known(budget, row, axis));
        if (tightest->total == UNKNOWN || amount_cross(*tightest, limit) < 0)
            *tightest = limit;
    }
    if (!row->figures[BASE]) {
        struct figures limits = figures_unknown(entry->ops);
        limits.allocs = entry->limits[AXIS_ALLOCS];
        limits.bytes = entry->limits[AXIS_BYTES];
        limits.net = entry->limits[AXIS_NET];
        limits.peak = entry->limits[AXIS_PEAK];
        row->figures[BASE] = mem_copy(&limits, sizeof limits);
    }
    row->why = row->why ? row->why : entry->why;
    return NULL;
}

static void judge_row(struct row *row, const struct rules *rules)
{
    const struct rules all_gated = {.gates = {true, true, true, true},
                                    .alloc_threshold = rules->alloc_threshold};
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        struct amount *amounts = row->findings[axis].amounts;
        const struct samples sides[SIDES] = {{&amounts[BASE], 1, amounts[BASE].total != UNKNOWN},
                                             {&amounts[HEAD], 1, amounts[HEAD].total != UNKNOWN}};
        row->findings[axis] = counts_judge(sides, axis, &all_gated);
    }
}

/* An entry is excused if the rules narrow the check to other windows, or accept its going. */
static bool is_excused(const struct rules *rules, const char *pattern)
{
    const struct window stand_in = {.name = name_parse(pattern)};
    return rules->categories.count > 0 || !select_allows(rules, &stand_in) ||
           name_matches_any(&stand_in.name, &rules->accepts);
}

struct error *check_budget(const struct budget *budget, struct run *run, const struct rules *rules,
                           struct verdict **result)
{
    struct matching matching;
    TRY(match(budget, run, rules, &matching));
    struct verdict *verdict = *result = matching.verdict;
    EACH(row, verdict->rows)
        for (enum axis axis = 0; axis < AXES; axis++)
            (*row)->findings[axis] =
                (struct finding){.amounts = {{UNKNOWN, 1}, axis_amount((*row)->figures[HEAD], axis)}};
    for (size_t i = 0; i < budget->entries.count; i++) {
        const struct coverage *coverage = &matching.coverages[i];
        const char *pattern = coverage->entry->pattern;
        if (!coverage->matches_any && !coverage->entry->dropped && !is_excused(rules, pattern))
            return error_no_match(
                "%s: %s matches no window in %s; correct it, or drop it with --update --accept %s",
                budget->path, pattern, run->path, text_shell_words(&pattern, 1));
        EACH(row, coverage->rows)
            if ((*row)->presence == MATCHED)
                TRY(apply_limits(budget, coverage->entry, *row));
    }
    EACH(row, verdict->rows)
        judge_row(*row, rules);
    verdict_conclude(verdict);
    if (verdict->counts.matched == 0)
        return error_no_match(
            "%s: no selected window has a budget, so nothing was checked; add them with --update",
            budget->path);
    return NULL;
}

/* The least total over `ops` operations that allows an amount. */
static int64_t total_for(struct amount amount, int64_t ops)
{
    const wide scaled = (wide)amount.total * ops, total = scaled / amount.ops + (scaled % amount.ops > 0);
    return total > INT64_MAX ? INT64_MAX : total < -INT64_MAX ? -INT64_MAX : (int64_t)total;
}

/* The least limit that every window keeps. One that is over it and not accepted leaves it where it is. */
static struct amount needed_limit(const struct coverage *coverage, enum axis axis, const struct rules *rules)
{
    const struct amount old = budget_limit(coverage->entry, axis);
    struct amount needed = {UNKNOWN, 1};
    EACH(row, coverage->rows) {
        struct amount used = axis_amount((*row)->figures[HEAD], axis);
        if ((*row)->presence != MATCHED ||
            (amount_cross(old, used) > 0 && !name_matches_any(&(*row)->name, &rules->accepts)))
            used = old;
        if (needed.total == UNKNOWN || amount_cross(needed, used) > 0)
            needed = used;
    }
    return needed;
}

/* A limit that several windows share would rise for all of them. */
static struct error *check_all_accepted(const struct budget *budget, const struct coverage *coverage,
                                        const struct rules *rules)
{
    const char *pattern = coverage->entry->pattern;
    EACH(row, coverage->rows)
        if (!name_matches_any(&(*row)->name, &rules->accepts))
            return error_new(
                "%s: raising %s would loosen %s too, which is not accepted; pass --accept %s, or "
                "split the entry",
                budget->path, pattern, (*row)->key, text_shell_words(&pattern, 1));
    return NULL;
}

/* Over the run's own ops the limits are exact, so the entry takes those where its axes agree on them. */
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

static struct error *update_entry(const struct budget *budget, const struct coverage *coverage,
                                  const struct rules *rules, strings *changes)
{
    const struct budget_entry old = *coverage->entry;
    struct amount needed[COUNTED_AXES] = {0};
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        if (old.limits[axis] == UNKNOWN)
            continue;
        EACH(row, coverage->rows)
            if ((*row)->presence == MATCHED)
                TRY(check_known(budget, *row, axis));
        needed[axis] = needed_limit(coverage, axis, rules);
    }
    const struct budget_entry updated = entry_for(old, needed);
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        const struct amount from = budget_limit(&old, axis), to = budget_limit(&updated, axis);
        const wide step = from.total == UNKNOWN ? 0 : amount_cross(from, to);
        if (step > 0)
            TRY(check_all_accepted(budget, coverage, rules));
        if (step == 0)
            continue;
        *coverage->entry = updated;
        PUSH(*changes, text_format("%s %s: %s %s -> %s%s", step < 0 ? "tightened" : "raised", old.pattern,
                                   axis_names[axis], number_visible(amount_value(from)),
                                   number_visible(amount_value(to)), axis == AXIS_PEAK ? "" : " per op"));
    }
    return NULL;
}

static struct error *add_entry(struct budget *budget, const struct row *row, const struct rules *rules,
                               strings *changes)
{
    struct budget_entry entry = {literal_pattern(row->key), .ops = row->figures[HEAD]->ops};
    bool limited = false;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++) {
        limited |= rules->gates[axis];
        if (rules->gates[axis])
            TRY(check_known(budget, row, axis));
        entry.limits[axis] = rules->gates[axis] ? axis_amount(row->figures[HEAD], axis).total : UNKNOWN;
    }
    if (!limited)
        return error_new("%s: a budget has no times; give --gate some of allocs,bytes,net,peak",
                         budget->path);
    PUSH(budget->entries, entry);
    PUSH(*changes, text_format("added %s", row->key));
    return NULL;
}

struct error *check_update(struct budget *budget, struct run *run, const struct rules *rules,
                           strings *changes)
{
    struct matching matching;
    TRY(match(budget, run, rules, &matching));
    for (size_t i = 0; i < budget->entries.count; i++) {
        const struct coverage *coverage = &matching.coverages[i];
        const struct name name = name_parse(coverage->entry->pattern);
        if (coverage->matches_any) {
            TRY(update_entry(budget, coverage, rules, changes));
        } else if (name_matches_any(&name, &rules->accepts)) {
            coverage->entry->dropped = true;
            PUSH(*changes, text_format("dropped %s", name.full));
        }
    }
    EACH(row, matching.verdict->rows)
        if ((*row)->presence == ADDED)
            TRY(add_entry(budget, *row, rules, changes));
    return NULL;
}
