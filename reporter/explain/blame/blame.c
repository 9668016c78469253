/* Sets each window's sites against one another, and runs the steps of attribution over them. */
#include "explain/blame/blame.h"

#include "base/text.h"
#include "explain/blame/causes.h"
#include "explain/blame/moves.h"
#include "explain/blame/origins/edited_wrappers.h"
#include "explain/blame/origins/origins.h"
#include "explain/blame/variation.h"
#include "judge/compare/counts.h"

#include <math.h>

/* Up to here, sums of figures times ops fit in 128 bits. */
#define OPS_LIMIT (INT64_C(1) << 60)

struct blame_job {
    const struct verdict *verdict;
    const runs *sides;
    const struct blame_options *blame_options;
    struct map *by_name[SIDES]; /* for each run, where they are not the verdict's own */
    bool has_net;
    struct edits *edits; /* or NULL */
    struct origin_context context;
};

/* The row's window in each run of a side, or NULL if any lacks it. */
static const struct window *const *find_windows(const struct blame_job *job, const struct row *row,
                                                enum side side)
{
    if (!row->repeats[side] || !job->by_name[side])
        return row->repeats[side];
    const struct window **found = mem_alloc(job->sides[side].count, sizeof(struct window *));
    for (size_t i = 0; i < job->sides[side].count; i++)
        if (!(found[i] = map_get(&job->by_name[side][i], row->repeats[side][0]->name.full)))
            return NULL;
    return found;
}

/* The repeat whose figures the row shows, or else the first. */
static size_t shown_repeat(const struct row *row, enum side side, const struct window *const *found,
                           size_t count)
{
    while (--count > 0 && &found[count]->figures != row->figures[side])
        continue;
    return count;
}

/* One side of a window. */
struct window_side {
    const struct figures *figures; /* or NULL */
    const struct run *run;         /* these two have the stacks, or are NULL */
    const struct window *window;
};

static struct change total_change(const struct window_side sides[SIDES], const struct signed_sites *sites)
{
    const struct blame *blame = sites->blame;
    struct change total = {0};
    for (enum side side = 0; side < SIDES; side++) {
        const struct figures *figures = sides[side].figures;
        const int128 weight = sites->weights[side], scale = side == BASE ? -blame->scale : blame->scale;
        if (figures)
            total = change_sum(total, (struct change){weight * figures->allocs, weight * figures->bytes,
                                                      blame->has_net ? weight * figures->net : 0,
                                                      blame->has_peak ? scale * figures->peak : 0});
    }
    return total;
}

/* The change on an axis as a share of the window's whole figure. Bytes held are set against all the bytes. */
static long double relative_change(const struct blame *blame, const struct figures *figures, enum axis axis)
{
    const int64_t whole = axis_amount(figures, axis == AXIS_NET ? AXIS_BYTES : axis).total;
    return fabsl(blame_value(blame, change_on(blame->total, axis))) / fmaxl((long double)whole, 1);
}

/* The axes that regressed. If none did, those that moved: the peak and the bytes held mostly follow the
 * bytes, so they count only where they are gated or say something else. An axis that barely moved beside
 * another is left out. */
static void choose_axes(struct blame *blame, const struct row *row, const struct rules *rules)
{
    const struct figures *figures = row->figures[row->figures[HEAD] ? HEAD : BASE];
    const struct change total = blame->total;
    const bool counts_moved = total.allocs != 0 || total.bytes != 0;
    const bool is_news[SITE_AXES] = {true, true, rules->gates[AXIS_NET] || !counts_moved,
                                     rules->gates[AXIS_PEAK] || change_is_zero_but_for_peak(total)};
    bool regressed[SITE_AXES], any_regressed = false;
    EACH_SITE_AXIS(axis) {
        regressed[axis] = row->axes[axis].status == STATUS_REGRESSED && change_on(total, axis) > 0;
        any_regressed |= regressed[axis];
    }
    /* Nothing moved in a window that is merely listed, so its rows go by size alone. */
    if (blame->is_whole && !any_regressed)
        return;
    long double changes[SITE_AXES], largest = 0;
    EACH_SITE_AXIS(axis) {
        changes[axis] =
            (any_regressed ? regressed : is_news)[axis] ? relative_change(blame, figures, axis) : 0;
        largest = fmaxl(largest, changes[axis]);
    }
    EACH_SITE_AXIS(axis)
        blame->explains[axis] = changes[axis] > 0 && 10 * changes[axis] >= largest;
}

static void add_sites(struct signed_sites *sites, enum side side, const struct window_side *own)
{
    const struct stack_table *stack_table = &own->run->stack_table;
    EACH_SITE(site, group, own->window)
        PUSH(sites->list, (struct signed_site){site, cursor_blamed(stack_table, site->stack), .side = side});
    if (sites->blame->has_peak)
        EACH(held, window_history(own->window)->at_peak)
            if (held->stack && held->bytes != 0)
                PUSH(sites->list, (struct signed_site){NEW(struct site, .stack = held->stack),
                                                       cursor_blamed(stack_table, held->stack), held->bytes,
                                                       .side = side});
}

static void attribute(const struct blame_job *job, struct blame *blame, struct signed_sites *sites)
{
    function_groups groups = moves_cancel(sites, blame);
    edited_wrappers_regroup(sites, &groups);
    EACH(group, groups)
        EACH_SITE_AXIS(axis)
            sites->sizes[axis] += fabsl(blame_value(blame, change_on(group->change, axis)));
    origins_find(blame, sites, &groups, &job->context);
    mem_free(groups.at);
}

static struct blame *blame_window(const struct blame_job *job, const struct row *row,
                                  const struct window_side sides[SIDES])
{
    const bool both = sides[BASE].figures && sides[HEAD].figures;
    if (both && (sides[BASE].figures->ops > OPS_LIMIT || sides[HEAD].figures->ops > OPS_LIMIT))
        return NULL;
    struct blame *blame =
        NEW(struct blame, .scale = both ? sides[BASE].figures->ops : 1, .has_net = job->has_net,
            .has_peak = true, .is_whole = job->verdict->budget && !both);
    for (enum side side = 0; side < SIDES; side++)
        if (sides[side].figures) {
            blame->has_net &= sides[side].figures->net != UNKNOWN;
            blame->has_peak &= sides[side].figures->peak != UNKNOWN && window_history(sides[side].window);
        }
    struct signed_sites sites = {.weights = {both ? -sides[HEAD].figures->ops : -1, blame->scale},
                                 .blame = blame,
                                 .edits = job->edits,
                                 .base_has_no_callers = job->verdict->budget && both};
    blame->total = total_change(sides, &sites);
    choose_axes(blame, row, job->verdict->rules);
    for (enum side side = 0; side < SIDES; side++)
        if (sides[side].figures)
            add_sites(&sites, side, &sides[side]);
    attribute(job, blame, &sites);
    mem_free(sites.list.at);
    return blame;
}

/* Under a budget, the figures that were kept beside it stand for base. If they are so stale that nothing rose
 * from them, all of the window is listed. */
static struct blame *blame_against_kept(const struct blame_job *job, const struct row *row,
                                        struct window_side head)
{
    const struct kept_sites *kept = job->blame_options->kept_sites;
    const struct window *before = kept ? kept_sites_window(kept, &row->name) : NULL;
    if (!before)
        return NULL;
    struct blame *blame =
        blame_window(job, row, (struct window_side[SIDES]){{&before->figures, &kept->run, before}, head});
    bool is_explained = !row->regressed;
    EACH_SITE_AXIS(axis)
        is_explained |=
            blame && row->axes[axis].status == STATUS_REGRESSED && change_on(blame->total, axis) > 0;
    return is_explained ? blame : NULL;
}

/* Whether every run of head is below every run of base, by more than either side varies. */
static bool fell(const struct verdict *verdict, const struct row *row, enum axis axis)
{
    struct samples sides[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        sides[side] = samples_of(row->repeats[side], verdict->runs[side].count, axis);
    struct rules gated = {0};
    gated.gates[axis] = true;
    const bool is_lower = counts_judge(sides, axis, &gated).status == STATUS_IMPROVED;
    mem_free(sides[BASE].at);
    mem_free(sides[HEAD].at);
    return is_lower;
}

static struct blame *blame_row(const struct blame_job *job, const struct row *row)
{
    struct window_side sides[SIDES] = {0};
    const struct window *const *found[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        if (!(found[side] = find_windows(job, row, side)) && row->repeats[side])
            return NULL;
        if (!found[side])
            continue;
        const size_t repeat = shown_repeat(row, side, found[side], job->sides[side].count);
        sides[side] =
            (struct window_side){row->figures[side], job->sides[side].at[repeat], found[side][repeat]};
    }
    struct blame *blame = blame_against_kept(job, row, sides[HEAD]);
    if (!blame && !(blame = blame_window(job, row, sides)))
        return NULL;
    for (enum axis axis = AXIS_NET; axis <= AXIS_PEAK && !row_is_notable(row); axis++)
        blame->fell_unjudged |= blame->explains[axis] && fell(job->verdict, row, axis);
    blame->has_causes = causes_explain(job->verdict, row, blame);
    for (enum side side = 0; side < SIDES; side++) {
        blame->runs[side] = sides[side].run;
        blame->windows[side] = sides[side].window;
        if (found[side] && row_is_unstable(row) &&
            (side == HEAD || job->sides[BASE].at != job->sides[HEAD].at))
            variation_find(blame, side, &job->sides[side], found[side]);
    }
    return blame;
}

static struct map *index_windows(const runs *side)
{
    struct map *maps = mem_alloc(side->count, sizeof *maps);
    EACH(run, *side)
        EACH(window, (*run)->windows)
            if (!(*window)->problem)
                *map_slot(&maps[run - side->at], (*window)->name.full) = *window;
    return maps;
}

/* The system's libraries are not the user's to rebuild. */
static void note_missing_lines(strings *notes, const struct origin *origin)
{
    const struct source_frame *source = origin->allocator ? origin->allocator : origin->chain.at[0];
    const struct module *module = source->frame->module;
    if (!source->file && module && !module->missing && !text_starts(module->path, "/usr/") &&
        !text_starts(module->path, "/lib"))
        PUSH(*notes,
             text_format("%s has no debug information for %s, so lines and inlined functions are not known; "
                         "build with -g, or for cargo with debug = true",
                         module_name(module), text_cut(source->function->name, 200)));
}

struct explanation blame_verdict(const struct verdict *verdict, const runs sides[SIDES],
                                 const struct blame_options *blame_options)
{
    struct blame_job job = {verdict, sides, blame_options, .has_net = true,
                            .context = {.function_table = blame_options->function_table}};
    struct explanation explanation = {0};
    bool cut_off = false;
    for (enum side side = 0; side < SIDES; side++) {
        EACH(run, sides[side]) {
            if ((*run)->stacks == STACKS_OFF)
                return explanation;
            job.has_net &= (*run)->stacks >= STACKS_LIVE;
            cut_off |= stack_table_has_cut_off_stack(&(*run)->stack_table);
            EACH(note, (*run)->notes)
                strings_add_new(&explanation.notes, *note);
        }
        if (sides[side].at != verdict->runs[side].at)
            job.by_name[side] = index_windows(&sides[side]);
    }
    if (cut_off)
        PUSH(explanation.notes, cut_off_note);
    job.edits = edits_new(blame_options->hunks);
    if (sides[BASE].count > 0)
        job.context.types = resized_types_find(sides[BASE].at[0], sides[HEAD].at[0], job.edits);
    explanation.blames = mem_alloc(verdict->rows.count, sizeof(struct blame *));
    EACH(row, verdict->rows)
        explanation.blames[(*row)->index] = blame_row(&job, *row);
    explanation.causes = causes_find(verdict, explanation.blames);
    if (explanation.causes && verdict->result == RESULT_REGRESSED)
        note_missing_lines(&explanation.notes, explanation.causes->list.at->origin);
    return explanation;
}
