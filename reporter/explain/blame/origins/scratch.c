/* Looks for the suspect's frame in the stacks of the frees. */
#include "explain/blame/origins/scratch.h"

#include "base/text.h"
#include "explain/blame/origins/suspects.h"

/* Any block is freed before some distant caller returns, so only the nearest callers count. */
enum { HELPER_DEPTH = 4 };

struct candidate {
    struct signed_site entry;
    struct waste waste; /* the stack's blocks that have no kind of waste yet */
    int64_t unfreed;    /* its blocks that were not seen to be freed in time */
};

static bool is_new_call_of_helper(const struct signed_site *entry)
{
    const struct suspect *suspect = suspect_of(entry);
    return suspect && suspect->kind == SUSPECT_IN_STACK && !entry->path->is_on[!entry->side] &&
           suspect->call->frame->line_is_edited && suspect->call->depth > 0 &&
           suspect->call->depth <= HELPER_DEPTH && !text_same(suspect->function->name, "main");
}

/* Whether a stack passes through the frame's function, under the same callers. */
static bool is_running(struct cursor frame, uint32_t stack)
{
    const struct stack *stacks = frame.stack_table->stacks.at;
    for (struct cursor at = {frame.stack_table, stack, 0}; at.stack; at = cursor_next(at))
        if (stacks[at.stack].caller == stacks[frame.stack].caller &&
            cursor_source(at)->function == cursor_source(frame)->function)
            return true;
    return false;
}

void scratch_add(struct signed_sites *sites, enum side side, const struct window *window)
{
    USE_ARENA(sites->scratch);
    struct map by_stack = {0};
    VECTOR(struct candidate *) all = {0};
    EACH(entry, sites->list) {
        if (entry->side != side || !is_new_call_of_helper(entry))
            continue;
        void **slot = map_pair_slot(&by_stack, entry->site->stack, 0);
        if (!*slot)
            PUSH(all, *slot = NEW(struct candidate, *entry,
                                  .waste = {WASTE_SCRATCH, .stack = entry->site->stack}));
        struct candidate *candidate = *slot;
        candidate->unfreed += entry->site->allocs;
        candidate->waste.allocs += entry->site->allocs - (entry->waste ? entry->waste->allocs : 0);
        candidate->waste.bytes += entry->site->bytes - (entry->waste ? entry->waste->bytes : 0);
    }
    EACH(part, window->parts)
        EACH(group, (*part)->groups)
            EACH(seen, (*group)->observations) {
                struct candidate *candidate = map_pair_get(&by_stack, seen->stack, 0);
                if (candidate &&
                    (seen->seen & SEEN_GROWN || is_running(suspect_cursor(&candidate->entry), seen->end)))
                    candidate->unfreed -= seen->blocks;
            }
    EACH(each, all) {
        struct signed_site entry = (*each)->entry;
        entry.change = (struct change){0};
        entry.waste = &(*each)->waste;
        entry.is_base_waste = side == BASE;
        entry.path->is_scratch = (*each)->unfreed <= 0;
        if (entry.path->is_scratch && entry.waste->allocs > 0)
            PUSH(sites->list, entry);
    }
}
