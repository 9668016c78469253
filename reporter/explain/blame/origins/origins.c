/* A row is one function's change. An origin is the sum of the parts that are put down to one place, in
 * whichever functions they are allocated. */
#include "explain/blame/origins/origins.h"

#include "explain/blame/call_chain.h"
#include "explain/blame/origins/frame_edits.h"
#include "explain/blame/origins/kinds.h"

struct job {
    const struct signed_sites *sites;
    struct origin_context *context;
    parts parts;
};

/* An edited function that is in no stack has no callers and no lines of its own to show. */
static void move_elsewhere(struct origin *origin, const struct function *function, const struct edit *edit)
{
    static const struct frame no_frame;
    const struct source_frame *allocator = origin->chain.at[0];
    *origin = (struct origin){origin->change,
                              edit->side,
                              .mark = MARK_LINE,
                              .edit = edit,
                              .allocator = allocator->function != function ? allocator : NULL,
                              .allocator_side = origin->side,
                              .operation = origin->operation,
                              .rank = origin->rank};
    PUSH(origin->chain,
         NEW(struct source_frame, (struct function *)function, edit->path, edit->line, .frame = &no_frame));
}

static struct origin *describe(const struct job *job, struct place place, struct site_range entries)
{
    struct signed_site shown;
    struct origin *origin = call_chain_find(job->sites, place.function, entries, &shown);
    const struct suspect *suspect = suspect_of(&shown);
    origin->declaration = place.declaration;
    if (place.elsewhere) {
        move_elsewhere(origin, place.elsewhere, suspect->edit);
    } else if (suspect->kind == SUSPECT_IN_STACK && suspect->function == place.function) {
        const bool is_here =
            frame_edit_of(job->sites->edits, origin->side, origin->chain.at[0])->line_is_edited;
        /* Where a type's size explains the change, an edit on another line is a bystander. */
        if (is_here || !place.declaration || !place.declaration->text) {
            origin->mark = is_here ? MARK_LINE : MARK_FUNCTION;
            origin->edit = suspect_edit(&job->context->finder, &shown);
        }
    }
    return origin;
}

static struct site_range entries_of(const struct part *part)
{
    return (struct site_range){part->entries.at, part->entries.count};
}

/* Adds the function's parts to the job. The row's origin is the part that went furthest the row's way. */
static struct function_delta delta_of(struct job *job, const struct function_group *group)
{
    struct signed_site shown;
    const struct origin *own = call_chain_find(job->sites, group->function, group->range, &shown);
    const size_t first = job->parts.count;
    parts_add(&job->parts, job->sites, &job->context->types, group);
    const enum axis axis = signed_sites_axis(job->sites, group->change);
    const int direction = change_on(group->change, axis) < 0 ? -1 : 1;
    const struct part *leader = NULL;
    for (size_t i = first; i < job->parts.count; i++)
        if (!leader || direction * change_on(job->parts.at[i].change, axis) >
                           direction * change_on(leader->change, axis))
            leader = &job->parts.at[i];
    const bool says_more = leader && (job->sites->edits || leader->place.declaration);
    return (struct function_delta){
        own->change, own->side,      own->chain,
        own->lines,  own->operation, says_more ? describe(job, leader->place, entries_of(leader)) : own,
        own->rank};
}

/* Whether an entry of a new test is the change's doing: its own line is edited, or it leaks and any function
 * of its stack is, since an edit anywhere in one can skip a free. */
static bool is_in_changed_code(const struct signed_site *entry)
{
    const bool leaks = entry->path && entry->path->change.leaked > 0;
    if (entry->path)
        EACH(call, entry->path->calls)
            if ((call->frame->line_is_edited && (call->depth == 0 || leaks)) ||
                (call->frame->function_is_edited && leaks))
                return true;
    return false;
}

static void keep_changed_code(struct part *part)
{
    uint32_t kept = 0;
    part->change = (struct change){0};
    EACH(entry, part->entries)
        if (is_in_changed_code(entry)) {
            part->change = change_sum(part->change, entry->change);
            part->entries.at[kept++] = *entry;
        }
    part->entries.count = kept;
}

static int by_place(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    const struct place x = a->place, y = b->place;
    return x.function != y.function         ? ORDER(x.function->index, y.function->index)
           : x.elsewhere != y.elsewhere     ? ORDER((uintptr_t)x.elsewhere, (uintptr_t)y.elsewhere)
           : x.declaration != y.declaration ? ORDER((uintptr_t)x.declaration, (uintptr_t)y.declaration)
                                            : ORDER(a->line, b->line);
}

/* Adds the origin of parts that share a place, if it explains some of the window's change or has new waste.
 */
static void add_origin(const struct job *job, struct blame *blame, const struct part *first,
                       const struct part *end)
{
    VECTOR(struct signed_site) entries = {0};
    struct new_waste waste[WASTE_KINDS] = {0};
    struct origin sum = {.declaration = first->place.declaration};
    for (const struct part *part = first; part < end; part++) {
        EACH(entry, part->entries)
            PUSH(entries, *entry);
        sum.change = change_sum(sum.change, part->change);
        kinds_add_part(waste, job->sites, part);
    }
    sum.waste = kinds_within_rise(waste, blame, &sum);
    if (sum.waste || blame_is_rise(blame, sum.change) ||
        signed_sites_rank(job->sites, sum.change).towards > 0) {
        struct origin *origin = describe(job, first->place, (struct site_range){entries.at, entries.count});
        origin->waste = sum.waste;
        PUSH(blame->origins, origin);
    }
    mem_free(entries.at);
}

static int by_rank_then_function(struct rank a, struct rank b, const call_chain *left,
                                 const call_chain *right)
{
    const int order = rank_order(a, b);
    return order ? order : ORDER(left->at[0]->function->index, right->at[0]->function->index);
}

static int largest_delta_first(const void *left, const void *right)
{
    const struct function_delta *a = left, *b = right;
    return by_rank_then_function(a->rank, b->rank, &a->chain, &b->chain);
}

static int largest_origin_first(const void *left, const void *right)
{
    const struct origin *a = *(struct origin *const *)left, *b = *(struct origin *const *)right;
    if (rank_order(a->rank, b->rank) == 0 && a->mark != b->mark)
        return ORDER(b->mark, a->mark);
    return by_rank_then_function(a->rank, b->rank, &a->chain, &b->chain);
}

void origins_find(struct blame *blame, const struct signed_sites *sites, const function_groups *groups,
                  struct origin_context *context, bool is_new_test)
{
    struct job job = {sites, .context = context};
    EACH(group, *groups)
        if (blame->total.peak != 0 ? !change_is_zero(group->change)
                                   : !change_is_zero_but_for_peak(group->change))
            PUSH(blame->deltas, delta_of(&job, group));
    SORT(blame->deltas, largest_delta_first);
    EACH(part, job.parts)
        if (is_new_test)
            keep_changed_code(part);
    parts_cancel_moves(&job.parts, sites);
    SORT(job.parts, by_place);
    for (size_t first = 0, end = 0; first < job.parts.count; first = end) {
        while (end < job.parts.count && place_same(job.parts.at[end].place, job.parts.at[first].place))
            end++;
        add_origin(&job, blame, &job.parts.at[first], &job.parts.at[end]);
    }
    SORT(blame->origins, largest_origin_first);
}
