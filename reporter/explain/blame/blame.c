/* Explains each row of a verdict. It subtracts base's sites from head's, chooses an edit for each stack that
 * changed (origins/suspects.c), sums by function (moves.c) and by edit (origins/origins.c), and then sums
 * over the windows (causes.c). */
#include "explain/blame/blame.h"

#include "base/text.h"
#include "explain/blame/causes.h"
#include "explain/blame/moves.h"
#include "explain/blame/origins/origins.h"
#include "explain/blame/origins/scratch.h"
#include "explain/blame/variation.h"
#include "judge/compare/counts.h"

#include <math.h>

/* Up to here, sums of figures times ops fit in 128 bits. */
#define OPS_LIMIT (INT64_C(1) << 60)

struct blame_job {
    const struct verdict *verdict;
    const runs *sides;
    const struct blame_options *blame_options;
    struct map *by_name[SIDES]; /* each run's windows, if the runs are not the verdict's own */
    bool has_net, has_waste;
    struct origin_context context;
    struct arena scratch; /* for one window */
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
    const struct run *run;         /* this and `window` have the stacks, or are NULL */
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
                                                      .net = blame->has_net ? weight * figures->net : 0,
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

/* Chooses the axes to rank by: those that regressed, or if none did, those that moved. The peak and the bytes
 * held mostly follow the bytes allocated, so they are used only if they are gated or moved alone. An axis
 * whose relative change is under a tenth of another's is left out. */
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
    /* A window with no base has no change to explain, so its rows are ordered by size alone. */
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

static void attribute(struct blame_job *job, const struct row *row, const struct window_side sides[SIDES],
                      struct blame *blame, struct signed_sites *sites)
{
    /* The window's own change is the scale for ranking until the functions' changes are known. */
    EACH_SITE_AXIS(axis)
        sites->sizes[axis] = fabsl(blame_value(blame, change_on(blame->total, axis)));
    suspects_find(&job->context.finder, sites);
    for (enum side side = 0; side < SIDES; side++)
        if (blame->has_waste && sides[side].figures)
            scratch_add(sites, side, sides[side].window);
    const function_groups groups = moves_cancel(sites, blame);
    EACH_SITE_AXIS(axis) {
        sites->sizes[axis] = 0;
        EACH(group, groups)
            sites->sizes[axis] += fabsl(blame_value(blame, change_on(group->change, axis)));
    }
    EACH(group, groups)
        blame->total.leaked += group->change.leaked;
    origins_find(blame, sites, &groups, &job->context,
                 row->presence == ADDED && !row->regressed && job->verdict->rules->gates_waste);
}

static struct blame *blame_window(struct blame_job *job, const struct row *row,
                                  const struct window_side sides[SIDES])
{
    const bool both = sides[BASE].figures && sides[HEAD].figures;
    if (both && (sides[BASE].figures->ops > OPS_LIMIT || sides[HEAD].figures->ops > OPS_LIMIT))
        return NULL;
    struct blame *blame = NEW(
        struct blame, .scale = both ? sides[BASE].figures->ops : 1, .has_net = job->has_net, .has_peak = true,
        .has_waste = job->has_waste && !job->verdict->budget, .is_whole = job->verdict->budget && !both);
    for (enum side side = 0; side < SIDES; side++)
        if (sides[side].figures) {
            blame->has_net &= sides[side].figures->net != UNKNOWN;
            blame->has_peak &= sides[side].figures->peak != UNKNOWN && window_history(sides[side].window);
        }
    struct signed_sites sites = {.weights = {both ? -sides[HEAD].figures->ops : -1, blame->scale},
                                 .blame = blame,
                                 .scratch = &job->scratch,
                                 .edits = job->context.finder.edits,
                                 .base_has_no_callers = job->verdict->budget && both};
    blame->total = total_change(sides, &sites);
    choose_axes(blame, row, job->verdict->rules);
    for (enum side side = 0; side < SIDES; side++)
        if (sides[side].figures)
            signed_sites_add(&sites, side, sides[side].run, sides[side].window);
    attribute(job, row, sides, blame, &sites);
    arena_clear(&job->scratch);
    return blame;
}

/* Under a budget, the figures in its sites file take the place of base. Returns NULL if that file is so stale
 * that nothing rose from it, and the caller then lists the whole window. */
static struct blame *blame_against_kept(struct blame_job *job, const struct row *row, struct window_side head)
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

static struct blame *blame_row(struct blame_job *job, const struct row *row)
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
    causes_select(job->verdict, row, blame);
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

/* Says so if the first cause has no debug information, unless it is in a system library, which the user
 * cannot rebuild. */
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
    struct blame_job job = {verdict, sides, blame_options, .has_net = true, .has_waste = true};
    struct explanation explanation = {0};
    for (enum side side = 0; side < SIDES; side++) {
        EACH(run, sides[side]) {
            if ((*run)->stacks == STACKS_OFF)
                return explanation;
            job.has_net &= (*run)->stacks >= STACKS_LIVE;
            job.has_waste &= (*run)->stacks >= STACKS_WASTE;
            stack_table_note_cut_offs(&(*run)->stack_table, &explanation.notes);
            EACH(note, (*run)->notes)
                strings_add_new(&explanation.notes, *note);
        }
        if (sides[side].at != verdict->runs[side].at)
            job.by_name[side] = index_windows(&sides[side]);
    }
    struct edits *edits = edits_new(blame_options->hunks);
    if (edits)
        edits_list_definitions(edits, sides[HEAD].at[0]);
    job.context.finder = (struct suspect_finder){edits, .function_table = blame_options->function_table};
    if (sides[BASE].count > 0)
        job.context.types = resized_types_find(sides[BASE].at[0], sides[HEAD].at[0], edits);
    explanation.blames = mem_alloc(verdict->rows.count, sizeof(struct blame *));
    EACH(row, verdict->rows)
        explanation.blames[(*row)->index] = blame_row(&job, *row);
    explanation.causes = causes_find(verdict, explanation.blames);
    if (explanation.causes && verdict->result == RESULT_REGRESSED)
        note_missing_lines(&explanation.notes, explanation.causes->list.at->origin);
    return explanation;
}
