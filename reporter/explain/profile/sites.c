/* Adds up a window's sites, and what they held at its peak, by line. */
#include "explain/profile/sites.h"

#include "explain/profile/lines.h"

enum { SIZES_KEPT = 16 };

struct tally {
    struct lines lines;
    listed_sites sites; /* by the number of their line */
    enum weight weight;
};

int64_t site_weight(const struct listed_site *site, enum weight weight)
{
    const int64_t figures[WEIGHTS] = {site->allocs, site->bytes, site->net, site->peak, site->temporary};
    return figures[weight];
}

struct error *sites_check_weight(const struct run *run, enum weight weight)
{
    if (weight == WEIGHT_ALLOCS || weight == WEIGHT_BYTES)
        return NULL;
    if (run->stacks < STACKS_LIVE || (weight != WEIGHT_NET && !run_has_lifetimes(run)))
        return error_new(
            "%s: the dump lacks the figures for this --weight; record it with `allocdiff run --stacks=live`",
            run->path);
    bool has_history = false;
    EACH(window, run->windows)
        has_history |= window_history(*window) != NULL;
    if (weight == WEIGHT_PEAK && !has_history)
        return error_new("%s: --weight peak needs a window with a peak; record a program that has several "
                         "threads with --peak, and leave out --within and --without",
                         run->path);
    return NULL;
}

/* Adds one stack's figures to its line, and returns the line. */
static struct listed_site *add_stack(struct tally *tally, uint32_t stack, const struct listed_site *figures)
{
    const struct cursor cursor = cursor_blamed(tally->lines.stack_table, stack);
    const size_t number = lines_number_at(&tally->lines, cursor);
    while (number >= tally->sites.count)
        PUSH(tally->sites, (struct listed_site){.smallest = INT64_MAX, .cursor = cursor, .stack = stack});
    struct listed_site *line = &tally->sites.at[number];
    line->allocs += figures->allocs;
    line->bytes += figures->bytes;
    line->net += figures->net;
    line->peak += figures->peak;
    line->temporary += figures->temporary;
    line->reallocs += figures->reallocs;
    if (site_weight(figures, tally->weight) > line->cursor_weight) {
        line->cursor = cursor;
        line->stack = stack;
        line->cursor_weight = site_weight(figures, tally->weight);
    }
    return line;
}

static void add_size(struct listed_site *line, int64_t size, int64_t count)
{
    struct usual_size *rarest = NULL;
    EACH(usual, line->sizes) {
        if (usual->size == size) {
            usual->at_least += count;
            return;
        }
        rarest = !rarest || usual->at_least < rarest->at_least ? usual : rarest;
    }
    if (line->sizes.count < SIZES_KEPT)
        PUSH(line->sizes, (struct usual_size){size, count});
    else if (rarest && rarest->at_least < count)
        *rarest = (struct usual_size){size, count};
}

struct size_summary site_sizes(const struct site *site, const struct site_group *group)
{
    const int64_t size = site->bytes / site->allocs;
    return site->sizes ? group->sizes.at[site->sizes - 1]
                       : (struct size_summary){size, size, size, site->allocs};
}

static void add_site(struct tally *tally, const struct site *site, const struct site_group *group)
{
    struct listed_site *line = add_stack(tally, site->stack,
                                         &(struct listed_site){.allocs = site->allocs,
                                                               .bytes = site->bytes,
                                                               .net = site->bytes - site->freed_bytes,
                                                               .temporary = site->temporary,
                                                               .reallocs = site->reallocs});
    if (site->allocs == 0)
        return;
    const struct size_summary sizes = site_sizes(site, group);
    line->smallest = sizes.smallest < line->smallest ? sizes.smallest : line->smallest;
    line->largest = sizes.largest > line->largest ? sizes.largest : line->largest;
    if (sizes.lead > 0)
        add_size(line, sizes.usual, sizes.lead < site->allocs ? sizes.lead : site->allocs);
}

static int most_usual_first(const void *a, const void *b)
{
    return ORDER(((const struct usual_size *)b)->at_least, ((const struct usual_size *)a)->at_least);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct listed_site *a = left, *b = right;
    return a->weight != b->weight   ? ORDER(b->weight, a->weight)
           : a->allocs != b->allocs ? ORDER(b->allocs, a->allocs)
                                    : ORDER(b->bytes, a->bytes);
}

listed_sites sites_by_line(const struct run *run, const struct window *window, enum weight weight)
{
    struct tally tally = {.lines.stack_table = &run->stack_table, .weight = weight};
    if (run->stacks == STACKS_OFF || window->problem)
        return tally.sites;
    EACH_SITE(site, group, window)
        add_site(&tally, site, *group);
    const struct heap_history *history = window_history(window);
    for (size_t i = 0; history && i < history->at_peak.count; i++)
        if (history->at_peak.at[i].stack)
            add_stack(&tally, history->at_peak.at[i].stack,
                      &(struct listed_site){.peak = history->at_peak.at[i].bytes});
    lines_free(&tally.lines);

    const bool has_lifetimes = run_has_lifetimes(run);
    EACH(line, tally.sites) {
        SORT(line->sizes, most_usual_first);
        if (run->stacks < STACKS_LIVE)
            line->net = UNKNOWN;
        if (!history)
            line->peak = UNKNOWN;
        if (!has_lifetimes)
            line->temporary = line->reallocs = UNKNOWN;
        line->weight = site_weight(line, weight);
    }
    SORT(tally.sites, heaviest_first);
    return tally.sites;
}

void sites_free(listed_sites *sites)
{
    EACH(site, *sites)
        mem_free(site->sizes.at);
    mem_free(sites->at);
}

int64_t sites_peak_rest(const struct window *window)
{
    const struct heap_history *history = window_history(window);
    if (!history)
        return UNKNOWN;
    EACH(held, history->at_peak)
        if (!held->stack)
            return held->bytes;
    return 0;
}
