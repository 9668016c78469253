/* Walks a stack outwards, one function at a time. */
#include "model/source_frame.h"

#include "base/text.h"

static const struct source_frames *source_frames_at(struct cursor cursor)
{
    return cursor.stack_table->frames.at[cursor.stack_table->stacks.at[cursor.stack].frame]->source_frames;
}

const struct source_frame *cursor_source(struct cursor cursor)
{
    return cursor.stack ? &source_frames_at(cursor)->at[cursor.level] : NULL;
}

/* A frame's first source frame may be the function that it calls (see location_list). Returns whether that is
 * `callee`, which is on the stack anyway and must not be listed twice. An alias can give it one name as a
 * symbol and another in DWARF. */
static bool repeats(const struct source_frame *first, const struct source_frame *callee)
{
    const location_list *defined = &callee->frame->locations;
    const char *called = first->frame->locations.at[0].function;
    return first->function == callee->function ||
           (called && defined->count > 0 && text_same(called, defined->at[defined->count - 1].function));
}

struct cursor cursor_next(struct cursor cursor)
{
    const struct source_frame *last = cursor_source(cursor);
    if (!last || ++cursor.level < source_frames_at(cursor)->count)
        return cursor;
    cursor = (struct cursor){cursor.stack_table, cursor.stack_table->stacks.at[cursor.stack].caller, 0};
    if (cursor.stack && source_frames_at(cursor)->count > 1 && repeats(cursor_source(cursor), last))
        cursor.level++;
    return cursor;
}

struct cursor cursor_skip_wrappers(struct cursor cursor)
{
    while (cursor.stack && cursor_source(cursor)->is_wrapper)
        cursor = cursor_next(cursor);
    return cursor;
}

/* The position of the outermost copy in a stack, or else of its innermost frame. */
static struct cursor outermost_copy(const struct stack_table *stack_table, uint32_t stack)
{
    struct cursor copy = {stack_table,
                          stack_table->outermost_copies ? stack_table->outermost_copies[stack] : 0, 0};
    if (!copy.stack)
        return (struct cursor){stack_table, stack, 0};
    for (copy.level = (uint32_t)source_frames_at(copy)->count - 1; !cursor_source(copy)->is_copy;)
        copy.level--;
    return copy;
}

struct cursor cursor_blamed(const struct stack_table *stack_table, uint32_t stack)
{
    const struct cursor innermost = {stack_table, stack, 0},
                        found = cursor_skip_wrappers(outermost_copy(stack_table, stack));
    if (found.stack)
        return found;
    struct cursor own = innermost;
    while (own.stack && cursor_source(own)->is_library)
        own = cursor_next(own);
    return own.stack ? own : innermost;
}

struct cursor cursor_caller(struct cursor cursor)
{
    const struct function *callee = cursor.stack ? cursor_source(cursor)->function : NULL;
    while (cursor.stack && cursor_source(cursor)->function == callee)
        cursor = cursor_skip_wrappers(cursor_next(cursor));
    return cursor;
}

struct cursor cursor_blamed_line(const struct stack_table *stack_table, uint32_t stack)
{
    const struct cursor blamed = cursor_blamed(stack_table, stack);
    struct cursor cursor = blamed;
    while (cursor.stack && !cursor_source(cursor)->file)
        cursor = cursor_caller(cursor);
    return cursor.stack ? cursor : blamed;
}
