/* Groups the stacks beneath each call that copies, and estimates which share of the calls was needless. */
#include "explain/profile/deep_copies.h"

#include "base/text.h"
#include "load/frames/operation.h"

#include <math.h>

struct deep_copy {
    stack_wastes stacks;
    const struct stack_waste *root; /* the stack that was seen first, which allocates once in each call */
    struct stack_waste *holder;     /* allocates the object that the copy is constructed in; or NULL */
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
    /* A container that had to be copied cannot be put on the stack or in one buffer. */
    if (copy->stacks.count > 1 && evidence->changed + evidence->original_gone > 0)
        EACH(stack, copy->stacks)
            (*stack)->kinds[WASTE_SCRATCH] = (struct waste){0};
    if (duplicates + moves == 0)
        return;
    const long double unchanged = fmaxl(0, 1 - evidence->changed / calls);
    const long double outlived = duplicates / (duplicates + moves + evidence->original_gone);
    const long double duplicate = fminl(duplicates / calls, unchanged * outlived);
    if (copy->holder)
        revise(copy->holder, evidence, duplicate * fminl(1, calls / copy->holder->allocs), 0);
    if (copy->stacks.count > 1 || evidence->has_members)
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

/* An inlined copy has several calls of the allocator in the blamed frame, so the key is the line. */
static void **call_of(struct map *by_call, const struct stack_waste *stack)
{
    const struct source_frame *source = cursor_source(stack->blamed);
    return map_pair_slot(by_call, caller_of(stack->blamed) << 32 | source->function->index,
                         (uint64_t)source->line);
}

/* `make_shared<T>(original)` and `new T(original)` allocate one more block, outside the copy constructor. A
 * plain `new` counts only beside a copy of the user's own class: `new Node(name)` may copy a string too. */
static bool holds(const struct stack_waste *stack, const struct deep_copy *copy)
{
    const struct stack_table *stack_table = stack->blamed.stack_table;
    const char *operation = operation_beneath(stack_table, stack->stack),
               *copying = operation_beneath(stack_table, copy->root->stack);
    if (!copying || stack->smallest != stack->largest || stack->stack > copy->root->stack)
        return false;
    return operation ? text_starts(operation, "std::make_") && text_same(operation, copying)
                     : text_ends(copying, " copy") && !text_starts(copying, "std::");
}

void deep_copies_judge(const stack_wastes *stacks, const placed_observations *observations)
{
    struct map by_call = {0};
    VECTOR(struct deep_copy *) copies = {0};
    EACH(stack, *stacks) {
        if ((*stack)->allocs == 0 || !deep_copies_include((*stack)->blamed.stack_table, (*stack)->stack))
            continue;
        void **slot = call_of(&by_call, *stack);
        if (!*slot)
            PUSH(copies, *slot = NEW(struct deep_copy));
        add_stack(*slot, *stack);
    }
    EACH(stack, *stacks) {
        struct deep_copy *copy = copies.count > 0 && !(*stack)->deep_copy ? *call_of(&by_call, *stack) : NULL;
        if (copy && (*stack)->allocs > 0 && holds(*stack, copy))
            copy->holder = *stack;
    }
    add_changes_of_shape(observations);
    EACH(copy, copies) {
        judge(*copy);
        map_free(&(*copy)->root_ends);
    }
    map_free(&by_call);
}
