/* Looks for a line of a caller whose sum is that of what a callee lost or gained. */
#include "explain/blame/tail_calls.h"

#include "explain/blame/line_groups.h"

/* How many functions in a row may have jumped. */
enum { TAIL_CALLS_FOLLOWED = 3 };

/* What one function allocates on one side beneath one line of a caller. */
struct tail_call_candidate {
    struct function_group *from, *to;
    unsigned distance;
    VECTOR(struct signed_site *) list;
    struct change change;
};

struct pairing {
    const struct signed_sites *sites;
    struct map groups_by_function, candidates_by_line, lines_by_sum;
    VECTOR(struct tail_call_candidate *) candidates;
};

/* The counter of the group's unmatched lines that have this sum. A hash collision here can only put a change
 * in the wrong row. */
static size_t *unpaired_lines(struct pairing *pairing, const struct function_group *group, struct change sum)
{
    const uint64_t key = (uint64_t)group->function->index << 40 ^ (uint64_t)sum.allocs;
    void **slot = map_pair_slot(&pairing->lines_by_sum, key, (uint64_t)sum.bytes);
    if (!*slot)
        *slot = NEW(size_t, 0);
    return *slot;
}

static void add_candidates(struct pairing *pairing, struct function_group *from,
                           struct signed_site *signed_site)
{
    struct cursor cursor = signed_site->cursor;
    for (unsigned distance = 1; distance <= TAIL_CALLS_FOLLOWED && (cursor = cursor_caller(cursor)).stack;
         distance++) {
        const struct source_frame *source = cursor_source(cursor);
        struct function_group *to = *map_pair_slot(&pairing->groups_by_function, source->function->index, 0);
        if (!to || to == from)
            continue;
        void **slot = map_pair_slot(&pairing->candidates_by_line,
                                    (uint64_t)from->function->index << 32 | to->function->index,
                                    (uint64_t)line_key_of(source) << 32 | distance << 1 | signed_site->side);
        if (!*slot) {
            *slot = NEW(struct tail_call_candidate, from, to, .distance = distance);
            PUSH(pairing->candidates, *slot);
        }
        struct tail_call_candidate *candidate = *slot;
        PUSH(candidate->list, signed_site);
        candidate->change = change_sum(candidate->change, signed_site->change);
    }
}

static bool shrinks(int128 allocs, int128 by)
{
    return allocs > 0 ? by < 0 && allocs + by > -allocs : by > 0 && allocs + by < -allocs;
}

static bool is_untouched(const struct tail_call_candidate *candidate)
{
    EACH(signed_site, candidate->list)
        if (cursor_source((*signed_site)->cursor)->function != candidate->from->function)
            return false;
    return true;
}

static bool move_to_caller(struct pairing *pairing, const struct tail_call_candidate *candidate)
{
    const struct change opposite = change_negated(candidate->change);
    /* Equal sums are a coincidence unless moving the entries brings one of the two functions' changes closer
     * to zero. */
    if (!shrinks(candidate->to->change.allocs, candidate->change.allocs) &&
        !shrinks(candidate->from->change.allocs, opposite.allocs))
        return false;
    size_t *unpaired = unpaired_lines(pairing, candidate->to, opposite);
    if (*unpaired == 0 || !is_untouched(candidate))
        return false;
    --*unpaired;
    candidate->to->change = change_sum(candidate->to->change, candidate->change);
    candidate->from->change = change_sum(candidate->from->change, opposite);
    EACH(signed_site, candidate->list)
        for (unsigned i = 0; i < candidate->distance; i++)
            (*signed_site)->cursor = cursor_caller((*signed_site)->cursor);
    return true;
}

static void find_candidates(struct pairing *pairing, struct function_group *group)
{
    const line_groups all = line_groups_list(pairing->sites, BY_SUM, group->range);
    EACH(line, all) {
        if (line->partner)
            continue;
        ++*unpaired_lines(pairing, group, line->change);
        for (size_t i = 0; i < line->range.count; i++)
            add_candidates(pairing, group, &line->range.at[i]);
    }
    mem_free(all.at);
}

bool tail_calls_cancel(const struct signed_sites *sites, const function_groups *groups)
{
    struct pairing pairing = {.sites = sites};
    EACH(group, *groups)
        *map_pair_slot(&pairing.groups_by_function, group->function->index, 0) = group;
    EACH(group, *groups)
        find_candidates(&pairing, group);
    bool moved = false;
    EACH(candidate, pairing.candidates) {
        moved |= move_to_caller(&pairing, *candidate);
        mem_free((*candidate)->list.at);
        mem_free(*candidate);
    }
    mem_free(pairing.candidates.at);
    map_free(&pairing.groups_by_function);
    map_free(&pairing.candidates_by_line);
    map_free(&pairing.lines_by_sum);
    return moved;
}
