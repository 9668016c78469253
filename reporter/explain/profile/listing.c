/* Picks the windows that `show` lists, and gathers its notes. */
#include "explain/profile/listing.h"

#include "judge/filter.h"
#include "load/merge/checks.h"

/* Live stacks were asked for, so the reader will look for what held the peak. */
static const char *missing_peak_note(const struct listing *listing)
{
    EACH(listed, listing->windows) {
        const struct window *window = listed->window;
        const bool is_narrowed = window->figures.frees == UNKNOWN;
        if (listed->is_judged && !window->problem && !is_narrowed && window->figures.peak == UNKNOWN)
            return "some windows have no peak, because several threads ran in them; record with --peak as "
                   "well";
    }
    return NULL;
}

static const char *waste_note(const struct listing *listing)
{
    if (!listing->has_waste)
        return listing->has_lifetimes ? "to see what to fix first, record with --stacks=waste" : NULL;
    EACH(window, listing->selected)
        EACH(part, (*window)->parts)
            if (!(*part)->image->checked_leaks && (*part)->figures.net > 0)
                return text_format(
                    "%s was not searched for leaks, because it did not end by exit, some of its "
                    "frees cannot be seen, or it cannot use /proc, process_vm_readv or ptrace",
                    (*part)->image->name);
    return NULL;
}

struct sum {
    int128 allocs, bytes, net;
};

static void add_to_sum(struct sum *sum, int64_t allocs, int64_t bytes, int128 net)
{
    *sum = (struct sum){sum->allocs + allocs, sum->bytes + bytes, sum->net + net};
}

/* Gives `all` each group of sites once. Windows that are open at the same time share their groups, and this
 * returns whether any do. */
static bool gather_groups(struct window_part *all, const windows *selected)
{
    bool overlap = false;
    struct map seen = {0};
    EACH(window, *selected)
        EACH(part, (*window)->parts)
            EACH(group, (*part)->groups) {
                void **slot = map_pair_slot(&seen, (uintptr_t)*group, 0);
                overlap |= *slot != NULL;
                if (!*slot)
                    PUSH(all->groups, *slot = *group);
            }
    map_free(&seen);
    return overlap;
}

/* NULL if the sums would overflow, which takes a damaged dump. */
static const struct window *sum_windows(const struct run *run, const windows *selected)
{
    struct window_part *all =
        NEW(struct window_part, .image = run->images.at[0], .figures = figures_unknown(1));
    const bool overlap = gather_groups(all, selected);
    struct sum of_windows = {0}, of_sites = {0};
    bool has_net = !overlap || run->stacks >= STACKS_LIVE;
    EACH(window, *selected) {
        has_net &= (*window)->figures.net != UNKNOWN;
        add_to_sum(&of_windows, (*window)->figures.allocs, (*window)->figures.bytes, (*window)->figures.net);
    }
    int128 volume = 0;
    EACH(group, all->groups) {
        volume += (*group)->volume;
        EACH(site, (*group)->sites)
            add_to_sum(&of_sites, site->allocs, site->bytes, (int128)site->bytes - site->freed_bytes);
    }
    const struct sum sum = overlap ? of_sites : of_windows;
    if (volume > INT64_MAX || sum.allocs > INT64_MAX || sum.bytes > INT64_MAX)
        return NULL;
    all->figures.allocs = (int64_t)sum.allocs;
    all->figures.bytes = (int64_t)sum.bytes;
    all->figures.net = has_net ? (int64_t)sum.net : UNKNOWN;
    const char *name =
        text_format("all %s %s", number_visible(selected->count), run->has_tests ? "tests" : "windows");
    struct window *total = NEW(struct window, .name = {.full = name, .key = name}, .figures = all->figures);
    PUSH(total->parts, all);
    return total;
}

static void add_notes(struct listing *listing, const struct rules *rules)
{
    const struct run *run = listing->run;
    const struct error *failure = run_check_status(run, rules->expected_exit);
    const char *const notes[] = {failure ? failure->message : NULL, run->signal_taken, run->no_stacks,
                                 listing->has_lifetimes ? missing_peak_note(listing) : NULL,
                                 waste_note(listing)};
    for (size_t i = 0; i < LENGTH(notes); i++)
        if (notes[i])
            PUSH(listing->notes, notes[i]);
    stack_table_note_cut_offs(&run->stack_table, &listing->notes);
}

struct error *listing_new(struct run *run, const struct rules *rules, struct listing **result)
{
    TRY(run_check_measured(run));
    TRY(select_check_patterns(rules, (const runs[SIDES]){{0}, {&run, 1, 1}}));
    TRY(sites_check_weight(run, rules->weight));
    struct listing *listing = *result = NEW(struct listing, .run = run, .notes = run->notes);
    listing->weight = rules->weight;
    listing->has_waste = run->stacks >= STACKS_WASTE;
    listing->has_lifetimes = run_has_lifetimes(run);
    bool judges_any = false;
    EACH(window, run->windows) {
        if (!select_allows(rules, *window))
            continue;
        const bool is_judged = select_judges(rules, *window, run->has_named);
        judges_any |= is_judged;
        PUSH(listing->windows, (struct listed_window){*window, is_judged});
    }
    EACH(listed, listing->windows)
        if (!listed->window->problem && (listed->is_judged || !judges_any))
            PUSH(listing->selected, (struct window *)listed->window);
    listing->total = listing->selected.count > 1 ? sum_windows(run, &listing->selected) : NULL;
    const struct window *whole = listing->selected.count == 1 ? listing->selected.at[0] : listing->total;
    if (whole && listing->has_waste)
        listing->findings = findings_of(run, whole, &listing->selected, listing->weight);
    add_notes(listing, rules);
    return NULL;
}
