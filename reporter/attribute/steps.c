#include "attribute/steps.h"

#include "attribute/wrappers.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/sources.h"

static struct function *function_named(struct naming *naming, const char *name, bool is_rust)
{
    void **slot = map_slot(&naming->by_name, name);
    if (!*slot) {
        *slot = NEW(struct function, .name = name, .index = naming->functions.count,
                    .is_wrapper = is_wrapper_name(name, is_rust) || globs_match(naming->skips, name));
        PUSH(naming->functions, *slot);
    }
    return *slot;
}

static struct function *function_for_symbol(struct naming *naming, const char *symbol)
{
    void **slot = map_slot(&naming->by_symbol, symbol);
    if (!*slot)
        *slot = function_named(naming, demangle(symbol), is_rust_symbol(symbol));
    return *slot;
}

/* The function that the frame's code belongs to, whatever is inlined in it. */
static struct function *outer_function(struct naming *naming, const struct frame *frame)
{
    const char *symbol = frame->symbol;
    if (!symbol && frame->locations.count > 0)
        symbol = frame->locations.at[frame->locations.count - 1].function;
    if (symbol)
        return function_for_symbol(naming, symbol);
    const char *name = frame->is_cut_off ? "(stack cut off)" : "(generated code)";
    if (frame->module)
        name = text_format("%s+0x%jx", module_name(frame->module),
                           (uintmax_t)(frame->start ? frame->start : frame->offset));
    struct function *function = function_named(naming, name, false);
    function->is_unnamed = true;
    return function;
}

static void give_steps(struct naming *naming, struct frame *frame, enum side side)
{
    struct function *outer = outer_function(naming, frame);
    const size_t levels = frame->locations.count;
    /* Inlined functions can be matched only if both sides know of them. */
    const bool expand = levels > 0 && !map_get(&naming->without_sources, outer->name);
    const size_t count = expand ? levels : 1;
    frame->steps = mem_alloc(1, sizeof *frame->steps + count * sizeof *frame->steps->at);
    frame->steps->count = count;
    for (size_t i = 0; i < count; i++) {
        const struct location at =
            levels > 0 ? frame->locations.at[levels - count + i] : (struct location){0};
        struct function *function =
            i + 1 < count && at.function ? function_for_symbol(naming, at.function) : outer;
        const bool is_wrapper = function->is_wrapper || (frame->module && module_is_runtime(frame->module)) ||
                                (expand && at.file && is_wrapper_file(at.file));
        frame->steps->at[i] = (struct step){function, at.file, at.line, frame, is_wrapper};
        function->seen[side] = true;
    }
}

struct naming *naming_new(const runs sides[SIDES], const strings *skips)
{
    struct naming *naming = NEW(struct naming, .skips = skips);
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side]) {
            sources_find(&(*run)->code, false);
            EACH(frame, (*run)->code.frames)
                if ((*frame)->locations.count == 0)
                    *map_slot(&naming->without_sources, outer_function(naming, *frame)->name) = *frame;
        }
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side])
            EACH(frame, (*run)->code.frames)
                give_steps(naming, *frame, side);
    return naming;
}

static const struct steps *steps_at(struct cursor cursor)
{
    return cursor.code->frames.at[cursor.code->stacks.at[cursor.stack].frame]->steps;
}

const struct step *cursor_step(struct cursor cursor)
{
    return cursor.stack ? &steps_at(cursor)->at[cursor.level] : NULL;
}

/* A frame's first step may stand for the function that it calls. Is that `callee`, the last step of a frame
 * of its own? A function with aliases may have one name as a symbol and another in the source. */
static bool repeats(const struct step *first, const struct step *callee)
{
    const location_list *defined = &callee->frame->locations;
    const char *called = first->frame->locations.at[0].function;
    return first->function == callee->function ||
           (called && defined->count > 0 && text_same(called, defined->at[defined->count - 1].function));
}

struct cursor cursor_next(struct cursor cursor)
{
    const struct step *last = cursor_step(cursor);
    if (!last || ++cursor.level < steps_at(cursor)->count)
        return cursor;
    cursor = (struct cursor){cursor.code, cursor.code->stacks.at[cursor.stack].caller, 0};
    if (cursor.stack && steps_at(cursor)->count > 1 && repeats(cursor_step(cursor), last))
        cursor.level++;
    return cursor;
}

struct cursor cursor_skip_wrappers(struct cursor cursor)
{
    while (cursor.stack && cursor_step(cursor)->is_wrapper)
        cursor = cursor_next(cursor);
    return cursor;
}

struct cursor cursor_blamed(const struct code *code, uint32_t stack)
{
    const struct cursor innermost = {code, stack, 0}, found = cursor_skip_wrappers(innermost);
    return found.stack ? found : innermost;
}

struct cursor cursor_caller(struct cursor cursor)
{
    const struct function *callee = cursor.stack ? cursor_step(cursor)->function : NULL;
    while (cursor.stack && cursor_step(cursor)->function == callee)
        cursor = cursor_skip_wrappers(cursor_next(cursor));
    return cursor;
}
