/* Looks each window up among the entries, by its name and by the globs that could match it. */
#include "judge/budget/matching.h"

#include "base/text.h"
#include "judge/compare/soundness.h"
#include "judge/filter.h"
#include "load/merge/checks.h"
#include "load/merge/companions.h"

#include <string.h>

const char *matching_pattern_for(const char *key)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (; *key; key++)
        fprintf(out, "%s%c", strchr("*?[\\", *key) ? "\\" : "", *key);
    return writer_close(&writer);
}

static void add_match(struct entry_match *match, struct row *row, bool selected, bool *covered)
{
    if (!match || (match->rows.count > 0 && match->rows.at[match->rows.count - 1] == row))
        return;
    /* As with --filter, a glob such as "*" skips process windows if the run has named ones. "process:*" does
     * not. */
    if (row->is_process && !selected && !text_starts(match->entry->pattern, "proc"))
        return;
    /* A companion is a window named NAME/children. A glob covers it only if it has the word "children", so
     * that a budget which was written without companions still passes. */
    if (row->repeats[HEAD][0]->owner && !strstr(match->entry->pattern, "children"))
        return;
    match->matches_any = true;
    *covered = true;
    row->budget_ops = match->entry->ops > row->budget_ops ? match->entry->ops : row->budget_ops;
    PUSH(match->rows, row);
}

/* The budget's entries, arranged for looking up. */
struct entry_index {
    struct map by_text;                 /* every entry, by its pattern as it is written */
    struct map by_literal;              /* those with no wildcard, by the name that they spell */
    VECTOR(struct entry_match *) globs; /* those with a wildcard, which are tried on every window */
    struct map renamed; /* entries that cargo's hash has changed for, by the key of their window */
    struct map windows; /* all of the run's, by key */
};

/* Returns whether any entry limits the row. */
static bool match_entries(const struct entry_index *index, struct row *row, bool selected)
{
    const struct name *name = &row->name;
    bool covered = false;
    /* The entry `parse` also limits the window `parse(size: 4)`, unless the run has a window named just
     * `parse`. */
    const char *path = name_path(name);
    const bool is_taken = path != name->key && map_get(&index->windows, path);
    const char *const spellings[] = {name->full, name->key, is_taken ? name->key : path,
                                     name_without_hash(name)};
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        add_match(map_get(&index->by_text, spellings[i]), row, selected, &covered);
        add_match(map_get(&index->by_literal, spellings[i]), row, selected, &covered);
    }
    add_match(map_get(&index->renamed, name->key), row, selected, &covered);
    EACH(match, index->globs)
        if (name_matches(name, (*match)->entry->pattern))
            add_match(*match, row, selected, &covered);
    return covered;
}

static struct error *match_window(struct verdict *verdict, const struct entry_index *index,
                                  const struct window *const *window)
{
    const struct run *run = verdict->runs[HEAD].at[0];
    const bool selected = select_judges(verdict->rules, *window, run->has_named),
               allowed = select_allows(verdict->rules, *window);
    struct row *row =
        NEW(struct row, .key = (*window)->name.key, .name = (*window)->name,
            .is_process = (*window)->is_process, .repeats[HEAD] = (const struct window **)window,
            .figures[HEAD] = &(*window)->figures, .presence = allowed ? ADDED : REMOVED);
    const bool covered = match_entries(index, row, selected);
    if (!allowed || !(selected || covered))
        return NULL;
    if ((*window)->problem)
        return run_window_error(run, *window);
    if (covered)
        row->presence = MATCHED;
    PUSH(verdict->rows, row);
    return NULL;
}

/* A window with no entry of its own, or an entry with no window, whose name ends in cargo's hash. */
struct hashed_name {
    const char *stem, *key;
    int64_t bytes;
};

typedef VECTOR(struct hashed_name) hashed_names;

static void add_hashed(hashed_names *names, const struct map *others, const char *key, int64_t bytes)
{
    const char *stem = name_without_hash(&(struct name){.full = key, .key = key});
    if (stem != key && !map_get(others, key))
        PUSH(*names, (struct hashed_name){stem, key, bytes});
}

static int by_stem_and_bytes(const void *left, const void *right)
{
    const struct hashed_name *a = left, *b = right;
    const int order = strcmp(a->stem, b->stem);
    return order ? order : ORDER(a->bytes, b->bytes);
}

/* The hash at the end of an executable's name changes with the crate's version. So entries and windows whose
 * names differ only in the hash are paired, in order of their bytes. */
static void match_across_hashes(struct entry_index *index, const struct budget *budget, const struct run *run)
{
    hashed_names entries = {0}, found = {0};
    EACH(entry, budget->entries)
        if (!entry->dropped)
            add_hashed(&entries, &index->windows, entry->pattern,
                       entry->limits[entry->limits[AXIS_BYTES] != UNKNOWN ? AXIS_BYTES : AXIS_ALLOCS]);
    EACH(window, run->windows)
        add_hashed(&found, &index->by_text, (*window)->name.key, (*window)->figures.bytes);
    SORT(entries, by_stem_and_bytes);
    SORT(found, by_stem_and_bytes);
    for (size_t i = 0, j = 0; i < entries.count && j < found.count;) {
        const int order = strcmp(entries.at[i].stem, found.at[j].stem);
        if (order == 0)
            *map_slot(&index->renamed, found.at[j].key) = map_get(&index->by_text, entries.at[i].key);
        i += order <= 0;
        j += order >= 0;
    }
}

/* The one name that a pattern matches, without its backslashes; or NULL if the pattern has a wildcard. */
static const char *literal_of(const char *pattern)
{
    char *literal = text_copy(pattern), *end = literal;
    for (; *pattern; *end++ = *pattern++)
        if (*pattern == '\\' && pattern[1])
            pattern++;
        else if (strchr("*?[", *pattern))
            return NULL;
    *end = '\0';
    return literal;
}

static struct entry_index index_entries(const struct budget *budget, const struct run *run,
                                        struct entry_match *matches)
{
    struct entry_index index = {0};
    for (size_t i = 0; i < budget->entries.count; i++) {
        struct budget_entry *entry = matches[i].entry = &budget->entries.at[i];
        if (entry->dropped)
            continue;
        *map_slot(&index.by_text, entry->pattern) = &matches[i];
        const char *literal = literal_of(entry->pattern);
        void **slot = literal ? map_slot(&index.by_literal, literal) : NULL;
        if (slot && !*slot)
            *slot = &matches[i];
        else
            PUSH(index.globs, &matches[i]);
    }
    EACH(window, run->windows)
        *map_slot(&index.windows, (*window)->name.key) = *window;
    match_across_hashes(&index, budget, run);
    return index;
}

struct companion_entries {
    struct map literals;
    strings globs;
};

/* Whether an entry names the companion that a window would have. */
static bool has_companion_entry(const struct window *owner, const void *context)
{
    const struct companion_entries *entries = context;
    const struct name name = companion_name(&owner->name);
    return map_get(&entries->literals, name.full) || map_get(&entries->literals, name.key) ||
           map_get(&entries->literals, name_path(&name)) || name_matches_any(&name, &entries->globs);
}

/* If the budget has an entry for NAME/children and the run started no children, that window counts as zero.
 * It is not missing. */
static struct run *fill_in_companions(const struct budget *budget, struct run *run)
{
    struct companion_entries entries = {0};
    EACH(entry, budget->entries) {
        if (entry->dropped || !strstr(entry->pattern, "children"))
            continue;
        const char *literal = literal_of(entry->pattern);
        if (literal)
            *map_slot(&entries.literals, literal) = entry;
        else
            PUSH(entries.globs, entry->pattern);
    }
    return entries.literals.table || entries.globs.count > 0
               ? companions_fill_in(run, has_companion_entry, &entries)
               : run;
}

struct error *matching_find(const struct budget *budget, struct run *run, const struct rules *rules,
                            struct matching *matching)
{
    struct verdict *verdict =
        NEW(struct verdict, .rules = rules, .budget = budget->path, .time_reason = "a budget has no times");
    *matching = (struct matching){verdict, mem_alloc(budget->entries.count, sizeof *matching->matches)};
    run = fill_in_companions(budget, run);
    PUSH(verdict->runs[HEAD], run);
    TRY(soundness_check_runs(verdict));
    TRY(select_check_patterns(rules, verdict->runs));
    const struct entry_index index = index_entries(budget, run, matching->matches);
    EACH(window, run->windows)
        TRY(match_window(verdict, &index, (const struct window *const *)window));
    struct map keys = {0};
    EACH(row, verdict->rows) {
        void **twin = map_slot(&keys, (*row)->key);
        if (*twin)
            return error_new("%s: %s and %s have the same key; rename one", run->path,
                             ((struct row *)*twin)->name.full, (*row)->name.full);
        *twin = *row;
    }
    return NULL;
}

struct error *matching_check_known(const struct budget *budget, const struct row *row, enum axis axis)
{
    if (axis_amount(row->figures[HEAD], axis).total != UNKNOWN)
        return NULL;
    if (axis == AXIS_MAPPED)
        return error_new("%s: %s: its mapped is limited but null; record it again with this version, and "
                         "check it without --within",
                         budget->path, row->key);
    return error_new("%s: %s: its %s is limited but null; record with --peak (COUNTALLOC_PEAK=1), or with "
                     "--stacks=live for "
                     "net under --within",
                     budget->path, row->key, axis_names[axis]);
}
