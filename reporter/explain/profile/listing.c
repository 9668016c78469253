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

static void add_notes(struct listing *listing, const struct rules *rules)
{
    const struct run *run = listing->run;
    const struct error *failure = run_check_status(run, rules->expected_exit);
    const char *const notes[] = {failure ? failure->message : NULL, run->signal_taken, run->no_stacks,
                                 stack_table_has_cut_off_stack(&run->stack_table) ? cut_off_note : NULL,
                                 listing->has_lifetimes ? missing_peak_note(listing) : NULL};
    for (size_t i = 0; i < LENGTH(notes); i++)
        if (notes[i])
            PUSH(listing->notes, notes[i]);
}

struct error *listing_new(struct run *run, const struct rules *rules, struct listing **result)
{
    TRY(run_check_measured(run));
    TRY(select_check_patterns(rules, (const runs[SIDES]){{0}, {&run, 1, 1}}));
    TRY(sites_check_weight(run, rules->weight));
    struct listing *listing = *result = NEW(struct listing, .run = run, .notes = run->notes);
    listing->weight = !rules->weight_chosen && run->stacks >= STACKS_LIVE ? WEIGHT_NET : rules->weight;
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
        if (listing->has_lifetimes && (listed->is_judged || !judges_any))
            findings_add_window(&listing->findings, run, listed->window);
    add_notes(listing, rules);
    return NULL;
}
