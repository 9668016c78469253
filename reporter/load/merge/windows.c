/* Adds each window's parts together, over threads, processes and dumps. */
#include "load/merge/windows.h"

#include "base/text.h"
#include "load/merge/lineage.h"
#include "load/merge/processes.h"
#include "load/merge/tests.h"

#include <string.h>

struct merger {
    struct run *run;
    struct map by_name[2];   /* named windows, and those of processes */
    struct map test_windows; /* by the address of an image and the id of its part */
    struct map measurements; /* the labels whose ops have been counted, by their measurement */
};

static struct window *window_named(struct merger *merger, const char *name, bool is_process)
{

    void **slot = map_slot(&merger->by_name[is_process], name);
    if (!*slot) {
        *slot = NEW(struct window, .name = is_process ? name_of_process(name) : name_parse(name),
                    .is_process = is_process);
        PUSH(merger->run->windows, *slot);
        merger->run->has_named |= !is_process;
    }
    return *slot;
}

static void refuse(struct window *window, const char *problem)
{
    if (!window->problem)
        window->problem = problem;
}

static void add_figures(struct window *window, const struct figures *more)
{
    struct figures *sum = &window->figures;
    bool overflow = false;
#define ADD(field) \
    (overflow |= __builtin_add_overflow(sum->field, more->field, &sum->field) || sum->field == UNKNOWN)
    ADD(ops), ADD(allocs), ADD(bytes), ADD(frees), ADD(reallocs), ADD(failed), ADD(net), ADD(ns);
    ADD(cold_allocs), ADD(cold_bytes);
    if (sum->mapped == UNKNOWN || more->mapped == UNKNOWN)
        sum->mapped = UNKNOWN;
    else
        ADD(mapped);
#undef ADD
    sum->peak = sum->peak == UNKNOWN || more->peak == UNKNOWN ? UNKNOWN
                : sum->peak > more->peak                      ? sum->peak
                                                              : more->peak;
    if (overflow)
        refuse(window, "its totals pass 2^63; check the ops that it is given");
}

static void add_part(struct window *window, const struct window_part *part, const struct figures *figures)
{
    if (part->misuse)
        refuse(window, text_format("misused in %s: %s; see countalloc(3)", part->image->name, part->misuse));
    if (window->parts.count > 0 && window->parts.at[0]->all_threads != part->all_threads)
        refuse(window,
               "misused: begun both for one thread and for all threads; give the two their own names");
    add_figures(window, figures);
    PUSH(window->parts, part);
}

void window_add_part(struct window *window, const struct window_part *part)
{
    add_figures(window, &part->figures);
    PUSH(window->parts, part);
}

/* One `allocdiff window` labels a window in each of its servers, and all of those share its ops. */
static int64_t ops_to_count(struct merger *merger, const struct label *label)
{
    void **first = label->measurement ? map_slot(&merger->measurements, label->measurement) : NULL;
    if (first && *first)
        return 0;
    if (first)
        *first = (void *)label;
    return label->ops;
}

static struct window *add_named(struct merger *merger, const struct window_part *part)
{
    const struct label *label = map_get(&part->image->labels, part->name);
    struct window *window = map_pair_get(&merger->test_windows, (uintptr_t)part->image, (uint64_t)part->id);
    window = window ? window : window_named(merger, label ? label->name : part->name, false);
    struct figures figures = part->figures;
    if (label) {
        figures.ops = ops_to_count(merger, label);
        refuse(window, label->problem);
    }
    add_part(window, part, &figures);
    return window;
}

/* The shim's window for a test that was skipped or left out, or for a descendant's share of a test. */
static bool is_unused_test_part(const struct merger *merger, const struct window_part *part)
{
    return part->is_for_test &&
           !map_pair_get(&merger->test_windows, (uintptr_t)part->image, (uint64_t)part->id);
}

static void add_image(struct merger *merger, const struct dump *dump, const struct image *image)
{
    const char *problem = image_problem(image), *unfinished = image_unfinished(dump, image);
    struct window *process = window_named(merger, image->name, true);
    refuse(process, problem ? problem : unfinished);
    if (!unfinished)
        add_part(process, image->parts.at[0], &image->parts.at[0]->figures);
    if (!merger->run->unfinished)
        merger->run->unfinished = problem ? problem : unfinished;

    /* What `allocdiff window` asked of a descendant belongs to a companion. */
    for (size_t id = 1; id < image->parts.count; id++) {
        const struct window_part *part = image->parts.at[id];
        if (part && part->name && !part->is_whole_process && !is_unused_test_part(merger, part) &&
            !map_get(&image->companion_windows, part->name))
            refuse(add_named(merger, part), problem);
    }
    if (image->first_window && !image->is_sealed &&
        !map_get(&image->companion_windows, image->first_window)) {
        const struct label *label = map_get(&image->labels, image->first_window);
        refuse(window_named(merger, label ? label->name : image->first_window, false),
               problem ? problem : text_format("lost, because %s", unfinished));
    }
}

static void add_escaped(struct merger *merger, const struct dump *dump, struct obstacle_cache *obstacles)
{
    struct lineage lineage = lineage_trace(dump);
    EACH(launch, lineage.escaped) {
        if ((*launch)->kind == LAUNCH_FORK && !image_counts(dump, (*launch)->by))
            continue;
        const char *problem = launch_problem(dump, *launch, obstacles);
        refuse(window_named(merger, launch_name(*launch), true), problem);
        if (!merger->run->unfinished)
            merger->run->unfinished = problem;
    }
    lineage_free(&lineage);
}

/* Overflow is checked once, here, so that the later stages can add sites up in 64 bits. */
static bool sites_fit(const struct window *window)
{
    int128 volume = 0;
    EACH(part, window->parts)
        EACH(group, (*part)->groups)
            volume += (*group)->volume;
    return volume <= INT64_MAX;
}

void window_finish(struct window *window)
{
    if (window->is_process)
        window->figures.ops = 1;
    if (window->figures.ops == 0)
        refuse(window, "it was never closed; end it with its ops before the dump is written");
    if (!sites_fit(window))
        refuse(window, "its sites add up to more than 2^63; record it without stacks");
    if (window->problem)
        window->figures = figures_unknown(UNKNOWN);
}

static int in_listing_order(const void *left, const void *right)
{
    const struct window *a = *(struct window *const *)left, *b = *(struct window *const *)right;
    return a->is_process != b->is_process ? ORDER(a->is_process, b->is_process)
                                          : strverscmp(a->name.full, b->name.full);
}

void windows_merge(struct run *run, struct obstacle_cache *obstacles)
{
    struct merger merger = {.run = run};
    tests_add_windows(run, &merger.test_windows, &merger.by_name[false]);
    EACH(dump, run->dumps) {
        EACH(image, (*dump)->images)
            if (image_counts(*dump, *image) && !(*image)->is_handed_over)
                add_image(&merger, *dump, *image);
        add_escaped(&merger, *dump, obstacles);
    }
    tests_finish_windows(run);
    map_free(&merger.test_windows);
    map_free(&merger.by_name[false]);
    map_free(&merger.by_name[true]);
    EACH(window, run->windows)
        window_finish(*window);
    SORT(run->windows, in_listing_order);
}
