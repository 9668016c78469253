/* Marks each stack with what it passes through, and sums the sites that are kept. */
#include "judge/within.h"

#include "base/text.h"
#include "judge/filter.h"
#include "load/merge/checks.h"
#include "load/symbols/demangle.h"
#include "name_glob.h"

/* Bit flags. A function has the first two, and a stack has those of all its frames. */
enum {
    WANTED = 1,   /* by --within */
    UNWANTED = 2, /* by --without */
    CUT_OFF = 4,  /* so that either may be in the part that is missing */
    OTHER_THREAD = 8,
    USERS_CODE = 16
};

struct narrowing {
    const struct rules *rules;
    uint8_t *functions; /* marks, by index */
    uint8_t *stacks;    /* of the run that is being narrowed */
    int64_t allocs_on_other_threads;
    bool has_wanted; /* some site of that run lies beneath the function of --within */
};

/* The first thread starts in the executable or in the loader, and every other in libc. */
static bool starts_thread(const struct frame *root)
{
    return root->module && (text_starts(module_name(root->module), "libc.so") ||
                            text_starts(module_name(root->module), "libc-2."));
}

static void mark_stacks(struct narrowing *narrowing, const struct stack_table *stack_table)
{
    uint8_t *marks = narrowing->stacks = mem_alloc(stack_table->stacks.count, 1);
    for (size_t i = 1; i < stack_table->stacks.count; i++) {
        const struct stack *stack = &stack_table->stacks.at[i];
        const struct frame *frame = stack_table->frames.at[stack->frame];
        marks[i] = frame->is_cut_off                        ? CUT_OFF
                   : !stack->caller && starts_thread(frame) ? OTHER_THREAD
                                                            : marks[stack->caller];
        for (size_t level = 0; level < frame->source_frames->count; level++) {
            const struct source_frame *source = &frame->source_frames->at[level];
            marks[i] |= narrowing->functions[source->function->index];
            if (!source->is_library)
                marks[i] |= USERS_CODE;
        }
    }
}

static bool is_kept(const struct rules *rules, unsigned marks)
{
    return !(marks & UNWANTED) && (!rules->within || marks & WANTED);
}

/* Returns why it is unknown whether a stack passes through the function, or NULL if that is known. A stack
 * that is only the cut-off marker is an allocation from before stacks could be taken, which passes through
 * nothing. */
static const char *placing_problem(const struct rules *rules, unsigned marks, const struct stack *stack)
{
    if (!(marks & CUT_OFF) || marks & UNWANTED || !stack->caller)
        return NULL;
    if (rules->within && !(marks & WANTED))
        return "some stacks are cut off at the depth limit or at an unreadable unwind rule, so --within "
               "cannot place them; use a named window";
    return rules->withouts.count > 0 ? "some stacks are cut off at the depth limit or at an unreadable "
                                       "unwind rule, so --without cannot place them; pause the window instead"
                                     : NULL;
}

static void keep_site(struct site_group *kept, const struct site_group *group, const struct site *site)
{
    PUSH(kept->sites, *site);
    if (site->sizes) {
        PUSH(kept->sizes, group->sizes.at[site->sizes - 1]);
        kept->sites.at[kept->sites.count - 1].sizes = kept->sizes.count;
    }
}

static struct window *narrow_window(struct narrowing *narrowing, const struct run *run,
                                    const struct window *whole)
{
    struct window *window = mem_copy(whole, sizeof *whole);
    struct figures sum = figures_unknown(window->figures.ops);
    sum.allocs = sum.bytes = sum.net = 0;
    struct site_group *kept = NEW(struct site_group);
    EACH_SITE(site, group, window) {
        const unsigned marks = narrowing->stacks[site->stack];
        const char *problem =
            placing_problem(narrowing->rules, marks, &run->stack_table.stacks.at[site->stack]);
        window->problem = problem ? problem : window->problem;
        if (marks == (OTHER_THREAD | USERS_CODE) && select_judges(narrowing->rules, whole, run->has_named))
            narrowing->allocs_on_other_threads += site->allocs;
        narrowing->has_wanted |= marks & WANTED;
        if (!is_kept(narrowing->rules, marks))
            continue;
        sum.allocs += site->allocs;
        sum.bytes += site->bytes;
        sum.net += site->bytes - site->freed_bytes;
        keep_site(kept, *group, site);
    }
    EACH(part, whole->parts)
        EACH(group, (*part)->groups)
            EACH(observation, (*group)->observations)
                if (is_kept(narrowing->rules, narrowing->stacks[observation->stack]))
                    PUSH(kept->observations, *observation);
    if (run->stacks < STACKS_LIVE)
        sum.net = UNKNOWN;
    struct window_part *part =
        NEW(struct window_part, .image = window->parts.count ? window->parts.at[0]->image : run->images.at[0],
            .figures = sum);
    PUSH(part->groups, kept);
    window->parts = (__typeof__(window->parts)){0};
    PUSH(window->parts, part);
    window->figures = window->problem ? figures_unknown(UNKNOWN) : sum;
    return window;
}

static struct run *narrow_run(struct narrowing *narrowing, const struct run *whole, bool *has_wanted)
{
    struct run *run = mem_copy(whole, sizeof *whole);
    mark_stacks(narrowing, &whole->stack_table);
    narrowing->has_wanted = false;
    narrowing->allocs_on_other_threads = 0;
    run->windows = (windows){0};
    run->notes = (strings){0};
    EACH(note, whole->notes)
        PUSH(run->notes, *note);
    EACH(window, whole->windows)
        PUSH(run->windows, (*window)->problem ? *window : narrow_window(narrowing, whole, *window));
    if (narrowing->rules->within && narrowing->allocs_on_other_threads > 0)
        PUSH(run->notes,
             text_format("--within %s leaves out what other threads allocate outside it; if they work "
                         "for it, as a pool does, use countalloc_begin_process",
                         narrowing->rules->within));
    mem_free(narrowing->stacks);
    *has_wanted |= narrowing->has_wanted;
    return run;
}

/* If head has no stack through the function, it was probably renamed or inlined. That is an error, since
 * otherwise every window would fall to zero and read as improved. */
static struct error *check_vanishing(const runs *base, const struct rules *rules)
{
    EACH(run, *base)
        EACH(window, (*run)->windows) {
            const struct name *name = &(*window)->name;
            if (select_judges(rules, *window, (*run)->has_named) && (*window)->figures.allocs > 0 &&
                !name_matches_any(name, &rules->accepts))
                return error_new(
                    "--within %s: head allocates nothing beneath it, or it was renamed or inlined; "
                    "if that is as intended, pass --accept %s",
                    rules->within, text_shell_words(&name->key, 1));
        }
    return NULL;
}

/* Marks the functions that a glob names, and stores which sides have any. */
static void mark_functions(struct narrowing *narrowing, const struct function_table *function_table,
                           const char *glob, uint8_t mark, bool seen[static SIDES])
{
    const struct name_glob pattern = {glob, demangle(glob)};
    EACH(each, function_table->functions) {
        const struct function *function = *each;
        if (!name_glob_matches_function(&pattern, function->name))
            continue;
        narrowing->functions[function->index] |= mark;
        for (enum side side = 0; side < SIDES; side++)
            seen[side] |= function->seen[side];
    }
}

/* A --without that matches nothing is only a note: a logger, say, may have had nothing to log. It can only
 * make the figures higher, so it cannot hide a rise. */
static strings mark_unwanted(struct narrowing *narrowing, const struct function_table *function_table,
                             bool has_base)
{
    strings notes = {0};
    EACH(glob, narrowing->rules->withouts) {
        bool seen[SIDES] = {false, false};
        mark_functions(narrowing, function_table, *glob, UNWANTED, seen);
        if (!seen[BASE] && !seen[HEAD])
            PUSH(notes, text_format(
                            "--without %s leaves nothing out: no allocation is made beneath such a function; "
                            "`allocdiff show` lists the names",
                            *glob));
        else if (has_base && seen[BASE] != seen[HEAD])
            PUSH(notes,
                 text_format("--without %s leaves nothing out of %s; check that it was not renamed, or "
                             "inlined without debug information",
                             *glob, side_name(seen[BASE] ? HEAD : BASE)));
    }
    return notes;
}

struct error *within_narrow(const runs sides[SIDES], const struct function_table *function_table,
                            const struct rules *rules, runs narrowed[SIDES])
{
    struct narrowing narrowing = {rules, .functions = mem_alloc(function_table->functions.count, 1)};
    const strings notes = mark_unwanted(&narrowing, function_table, sides[BASE].count > 0);
    if (rules->within)
        mark_functions(&narrowing, function_table, rules->within, WANTED, (bool[SIDES]){false, false});
    bool found[SIDES] = {false, false};
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side]) {
            TRY(run_check_measured(*run));
            if ((*run)->stacks == STACKS_OFF)
                return error_new(
                    "%s: %s needs stacks; %s", (*run)->path, rules->within ? "--within" : "--without",
                    (*run)->no_stacks ? (*run)->no_stacks : "record with `allocdiff run --stacks`");
            struct run *copy = narrow_run(&narrowing, *run, &found[side]);
            EACH(note, notes)
                PUSH(copy->notes, *note);
            PUSH(narrowed[side], copy);
        }
    if (!rules->within || found[HEAD])
        return NULL;
    if (found[BASE])
        return check_vanishing(&narrowed[BASE], rules);
    return error_no_match(
        "--within %s: no allocation is made beneath such a function; `allocdiff show` lists the names, "
        "and an inlined function needs debug information",
        rules->within);
}
