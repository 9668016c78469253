/* Each entry of a changed function goes to a place. The places are summed once within the function, to say
 * what its row comes from, and once over the window. */
#include "explain/blame/origins/origins.h"

#include "base/text.h"
#include "explain/blame/call_chain.h"
#include "explain/blame/origins/suspects.h"

/* The entries that are put down to one function, or to one declaration that it uses. */
struct place {
    const struct function *function;
    const struct edit *declaration;
    const struct edited_definition *beside;
    const struct function *anchor;
    VECTOR(struct signed_site) entries;
    struct change change;
    struct origin *origin;
};

struct places {
    VECTOR(struct place *) list;
    struct map by_key;
};

struct job {
    const struct signed_sites *sites;
    const struct origin_context *context;
    struct places of_window;
};

static void add_entry(const struct job *job, struct places *places, struct place wanted,
                      struct signed_site entry)
{
    void **slot =
        map_pair_slot(&places->by_key, wanted.function->index,
                      wanted.declaration ? (uintptr_t)wanted.declaration : (uintptr_t)wanted.beside);
    if (!*slot) {
        *slot = mem_copy(&wanted, sizeof wanted);
        PUSH(places->list, *slot);
    }
    struct place *place = *slot;
    PUSH(place->entries, entry);
    place->change = change_sum(place->change, signed_sites_sum(job->sites, (struct site_range){&entry, 1}));
}

static void free_places(struct places *places)
{
    EACH(place, places->list) {
        mem_free((*place)->entries.at);
        mem_free(*place);
    }
    mem_free(places->list.at);
    map_free(&places->by_key);
}

/* The origin moves to an edited function that is in no stack, so it has no callers and no lines of its own.
 */
static void move_beside(const struct job *job, struct origin *origin, const struct edited_definition *edited)
{
    const struct edit *edit =
        edited_line_in(job->sites->edits, edited->file, edited->definition, 0, concern_of(origin->change));
    if (!edit)
        return;
    static const struct frame no_frame;
    struct function *function = function_table_find(job->context->function_table, edit->name);
    const struct source_frame *allocator = origin->chain.at[0];
    *origin = (struct origin){origin->change,
                              edit->side,

                              .mark = MARK_LINE,
                              .edit = edit,
                              .allocator = allocator->function != function ? allocator : NULL,
                              .allocator_side = origin->side,
                              .operation = origin->operation,
                              .rank = origin->rank};
    PUSH(origin->chain, NEW(struct source_frame, function, edit->path, edit->line, .frame = &no_frame));
}

/* `found` is the call chain of these same entries, or NULL if that is still to be found. */
static struct origin *describe(const struct job *job, const struct place *place, const struct origin *found)
{
    struct origin *origin =
        found ? mem_copy(found, sizeof *found)
              : call_chain_find(job->sites, place->function,
                                (struct site_range){place->entries.at, place->entries.count});
    origin->declaration = place->declaration;
    if (job->sites->edits)
        frame_edit_mark(job->sites->edits, origin);
    if (place->beside)
        move_beside(job, origin, place->beside);
    return origin;
}

static void add_line(struct job *job, struct places *of_row, const struct function *function,
                     const struct line_pair *line, const struct suspect *suspects)
{
    const struct edit *type = resized_types_explain(&job->context->types, job->sites, line);
    for (size_t i = 0; i < line->range.count; i++) {
        struct signed_site entry = line->range.at[i];
        struct place place = {function, .declaration = type};
        if (!type) {
            entry.cursor = suspects[i].cursor;
            place = (struct place){cursor_source(entry.cursor)->function, .beside = suspects[i].beside,
                                   .anchor = suspects[i].anchor};
        }
        add_entry(job, of_row, place, entry);
        add_entry(job, &job->of_window, place, entry);
    }
}

static struct places place_group(struct job *job, const struct function_group *group)
{
    struct places of_row = {0};
    if (group->is_edited_wrapper) {
        for (size_t i = 0; i < group->range.count; i++) {
            add_entry(job, &of_row, (struct place){.function = group->function}, group->range.at[i]);
            add_entry(job, &job->of_window, (struct place){.function = group->function}, group->range.at[i]);
        }
        return of_row;
    }
    const line_pairs lines = line_pairs_list(job->sites, group->range);
    struct suspect *suspects = suspects_find(job->sites, group->range);
    EACH(line, lines)
        if (!change_is_zero(line->change))
            add_line(job, &of_row, group->function, line, suspects + (line->range.at - group->range.at));
    mem_free(suspects);
    mem_free(lines.at);
    return of_row;
}

/* The place that moved furthest the way that `whole` did. */
static struct place *leading_place(const struct job *job, struct place *const *places, size_t count,
                                   struct change whole)
{
    const enum axis axis = signed_sites_axis(job->sites, whole);
    const int direction = change_on(whole, axis) < 0 ? -1 : 1;
    struct place *best = places[0];
    for (size_t i = 1; i < count; i++)
        if (direction * change_on(places[i]->change, axis) > direction * change_on(best->change, axis))
            best = places[i];
    return best;
}

static struct function_delta delta_of(struct job *job, const struct function_group *group)
{
    const struct origin *own = call_chain_find(job->sites, group->function, group->range);
    struct places of_row = place_group(job, group);
    const struct place *leader = leading_place(job, of_row.list.at, of_row.list.count, group->change);
    const bool is_whole_row = of_row.list.count == 1 && leader->function == group->function;
    const struct origin *origin = describe(job, leader, is_whole_row ? own : NULL);
    free_places(&of_row);
    return (struct function_delta){own->change,    own->side, own->chain, own->lines,
                                   own->operation, origin,    own->rank};
}

static uint32_t family_of(const struct place *place)
{
    return (place->anchor ? place->anchor : place->function)->index;
}

static int by_family(const void *left, const void *right)
{
    const struct place *a = *(struct place *const *)left, *b = *(struct place *const *)right;
    return family_of(a) != family_of(b) ? ORDER(family_of(a), family_of(b))
                                        : ORDER(a->function->index, b->function->index);
}

/* Code that an edit moves into a new function, or out of a removed one, is a rise in one place and a fall in
 * another. Only the difference is a change. It is the caller's if a line of the caller's own accounts for it.
 */
static void net_family(const struct job *job, struct place *const *family, size_t count)
{
    struct change net = {0};
    bool has_moved_code = false;
    for (size_t i = 0; i < count; i++) {
        net = change_sum(net, family[i]->change);
        has_moved_code |= family[i]->anchor != NULL;
    }
    const enum axis axis = signed_sites_axis(job->sites, net);
    const int direction = change_on(net, axis) < 0 ? -1 : 1;
    struct place *leader = leading_place(job, family, count, net);
    if (!has_moved_code || direction * change_on(leader->change, axis) <= direction * change_on(net, axis))
        return;
    for (size_t i = 0; i < count; i++) {
        struct place *caller = family[i];
        const line_pairs lines =
            caller->anchor
                ? (line_pairs){0}
                : line_pairs_list(job->sites, (struct site_range){caller->entries.at, caller->entries.count});
        EACH(line, lines)
            if (change_on(net, axis) != 0 && change_on(line->change, axis) == change_on(net, axis)) {
                caller->origin =
                    describe(job, caller, call_chain_find(job->sites, caller->function, line->range));
                leader = caller;
            }
        mem_free(lines.at);
    }
    for (size_t i = 0; i < count; i++)
        family[i]->change = family[i] == leader ? net : (struct change){0};
}

static void net_moved_code(struct job *job)
{
    struct place **all = job->of_window.list.at;
    const size_t count = job->of_window.list.count;
    SORT(job->of_window.list, by_family);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && family_of(all[end]) == family_of(all[first]))
            end++;
        net_family(job, &all[first], end - first);
    }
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
                  const struct origin_context *context)
{
    struct job job = {sites, .context = context};
    EACH(group, *groups)
        if (blame->total.peak != 0 ? !change_is_zero(group->change)
                                   : !change_is_zero_but_for_peak(group->change))
            PUSH(blame->deltas, delta_of(&job, group));
    SORT(blame->deltas, largest_delta_first);
    net_moved_code(&job);
    EACH(each, job.of_window.list) {
        const struct place *place = *each;
        const struct rank rank = signed_sites_rank(sites, place->change);
        if (rank.towards <= 0)
            continue;
        struct origin *origin = place->origin ? place->origin : describe(&job, place, NULL);
        origin->change = place->change;
        origin->rank = rank;
        PUSH(blame->origins, origin);
    }
    SORT(blame->origins, largest_origin_first);
    free_places(&job.of_window);
}
