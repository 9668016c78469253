/* Groups the stacks beneath each call that copies, and estimates which share of the calls was needless. */
#include "explain/profile/deep_copies.h"

#include <math.h>

struct deep_copy {
    stack_wastes stacks;
    const struct stack_waste *root; /* the stack that was seen first, which allocates once in each call */
    struct copy_evidence evidence;
    struct map root_ends; /* the lines of the blamed function at which the root's blocks are freed */
};

bool deep_copies_include(const struct stack_table *stack_table, uint32_t stack)
{
    for (struct cursor at = {stack_table, stack, 0}; at.stack; at = cursor_next(at))
        if (cursor_source(at)->is_copy)
            return true;
    return false;
}

static uint64_t caller_of(struct cursor cursor)
{
    return cursor.stack_table->stacks.at[cursor.stack].caller;
}

static void add_stack(struct deep_copy *copy, struct stack_waste *stack)
{
    PUSH(copy->stacks, stack);
    stack->deep_copy = copy;
    if (!copy->root || stack->stack < copy->root->stack)
        copy->root = stack;
    waste_add(&copy->evidence.duplicate, &stack->copies.duplicate);
    waste_add(&copy->evidence.movable, &stack->copies.movable);
    copy->evidence.changed += stack->copies.changed;
    copy->evidence.original_gone += stack->copies.original_gone;
    copy->evidence.has_members |= stack->copies.has_members;
}

static int64_t share_of(int64_t figure, long double share)
{
    return llroundl((long double)figure * share);
}

/* Gives shares of a stack's blocks to the two kinds of copy, and leaves the later kinds what remains. */
static void revise(struct stack_waste *stack, const struct copy_evidence *evidence, long double duplicate,
                   long double movable)
{
    struct waste *kinds = stack->kinds;
    int64_t left = stack->allocs - kinds[WASTE_LEAK].blocks;
    const int64_t bytes = stack->bytes - kinds[WASTE_LEAK].bytes;
    const int64_t duplicates = share_of(left, duplicate),
                  moves = share_of(left, duplicate + movable) - duplicates;
    kinds[WASTE_DUPLICATE] =
        (struct waste){WASTE_DUPLICATE, stack->stack, evidence->duplicate.original,
                       duplicates,      duplicates,   .bytes = share_of(bytes, duplicate)};
    kinds[WASTE_MOVABLE] = (struct waste){WASTE_MOVABLE, stack->stack, evidence->movable.original,
                                          moves,         moves,        .bytes = share_of(bytes, movable)};
    left -= duplicates + moves;
    for (struct waste *other = kinds + WASTE_UNUSED; other < kinds + WASTE_KINDS; other++) {
        if (other == kinds + WASTE_DUPLICATE || other == kinds + WASTE_MOVABLE || other->blocks == 0)
            continue;
        const long double kept = fmaxl(0, fminl(1, (long double)left / other->blocks));
        other->blocks = share_of(other->blocks, kept);
        other->allocs = share_of(other->allocs, kept);
        other->bytes = share_of(other->bytes, kept);
        left -= other->blocks;
    }
}

/* One changed block makes its whole call necessary. When the original is destroyed straight after the call,
 * only the block that was copied last is seen to be movable, so each such block stands for a whole call. */
static void judge(const struct deep_copy *copy)
{
    const struct copy_evidence *evidence = &copy->evidence;
    const long double calls = copy->root->allocs, duplicates = evidence->duplicate.blocks,
                      moves = evidence->movable.blocks;
    if (duplicates + moves == 0 || (copy->stacks.count == 1 && !evidence->has_members))
        return;
    const long double unchanged = fmaxl(0, 1 - evidence->changed / calls);
    const long double outlived = duplicates / (duplicates + moves + evidence->original_gone);
    const long double duplicate = fminl(duplicates / calls, unchanged * outlived);
    EACH(stack, copy->stacks)
        revise(*stack, evidence, duplicate, fminl(moves / calls, 1 - duplicate));
}

/* The key is the call that frees a block, the callers, and the size of the block, as a node's is fixed. */
static void **destructor_of(struct map *destructors, const struct placed_observation *placed)
{
    return map_pair_slot(destructors, (uintptr_t)placed->end,
                         caller_of(placed->stack->blamed) << 32 ^ (uint64_t)placed->stack->largest);
}

/* A container also changes when its elements are reordered, added or removed, although none of their bytes
 * do. That shows in how they are freed: out of order; by the copy's destructor, although the copy did not
 * allocate them; or at another line than the rest. */
static void add_changes_of_shape(const placed_observations *observations)
{
    struct map destructors = {0};
    EACH(placed, *observations) {
        struct deep_copy *copy = placed->stack->deep_copy;
        if (!copy || !placed->end)
            continue;
        *destructor_of(&destructors, placed) = copy;
        if (placed->stack == copy->root)
            *map_pair_slot(&copy->root_ends, (uint64_t)placed->end->line, 0) = copy;
    }
    EACH(placed, *observations) {
        const struct observation *observation = placed->observation;
        struct deep_copy *own = placed->stack->deep_copy;
        struct deep_copy *destroyed = placed->end ? *destructor_of(&destructors, placed) : NULL;
        if (destroyed && !own)
            destroyed->evidence.changed += observation->blocks;
        else if (own && (observation->seen & SEEN_REORDERED ||
                         (placed->end && own->root_ends.table &&
                          !map_pair_get(&own->root_ends, (uint64_t)placed->end->line, 0))))
            own->evidence.changed += observation->seen & SEEN_CHANGED ? 0 : observation->blocks;
    }
    map_free(&destructors);
}

void deep_copies_judge(const stack_wastes *stacks, const placed_observations *observations)
{
    struct map by_call = {0};
    VECTOR(struct deep_copy *) copies = {0};
    EACH(each, *stacks) {
        const struct cursor blamed = (*each)->blamed;
        if ((*each)->allocs == 0 || !deep_copies_include(blamed.stack_table, (*each)->stack))
            continue;
        /* An inlined copy has several calls of the allocator in the blamed frame, all on one line. */
        const struct source_frame *source = cursor_source(blamed);
        void **slot = map_pair_slot(&by_call, caller_of(blamed) << 32 | source->function->index,
                                    (uint64_t)source->line);
        if (!*slot)
            PUSH(copies, *slot = NEW(struct deep_copy));
        add_stack(*slot, *each);
    }
    add_changes_of_shape(observations);
    EACH(copy, copies) {
        judge(*copy);
        map_free(&(*copy)->root_ends);
    }
    map_free(&by_call);
}
