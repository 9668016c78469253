/* Adds up a window's sites by stack, and then goes over its observations twice: to learn what each stack
 * usually does, and to give each observation its kind. */
#include "explain/profile/waste.h"

#include "base/text.h"
#include "explain/profile/deep_copies.h"
#include "explain/profile/sites.h"
#include "load/frames/operation.h"

#include <fnmatch.h>
#include <string.h>

enum { MOST_GROWTH_STEPS = 32 };

struct window_waste {
    const struct stack_table *stack_table;
    stack_wastes stacks;
    struct map by_stack;
    placed_observations observations;
    VECTOR(const struct placed_observation *) growth;
};

static struct stack_waste *stack_waste_of(struct window_waste *sums, uint32_t stack)
{
    void **slot = map_pair_slot(&sums->by_stack, stack, 0);
    if (!*slot)
        PUSH(sums->stacks, *slot = NEW(struct stack_waste, stack, cursor_blamed(sums->stack_table, stack),
                                       .smallest = INT64_MAX));
    return *slot;
}

static void add_site(struct window_waste *sums, const struct site *site, const struct site_group *group)
{
    struct stack_waste *stack = stack_waste_of(sums, site->stack);
    const struct size_summary sizes = site_sizes(site, group);
    stack->allocs += site->allocs;
    stack->bytes += site->bytes;
    stack->smallest = sizes.smallest < stack->smallest ? sizes.smallest : stack->smallest;
    stack->largest = sizes.largest > stack->largest ? sizes.largest : stack->largest;
}

static bool have_same_callers(struct cursor a, struct cursor b)
{
    for (a = cursor_next(a), b = cursor_next(b); a.stack != b.stack || a.level != b.level;
         a = cursor_next(a), b = cursor_next(b))
        if (!a.stack || !b.stack || cursor_source(a)->function != cursor_source(b)->function ||
            cursor_source(a)->line != cursor_source(b)->line || cursor_source(a)->line == 0)
            return false;
    return true;
}

/* The blamed function's frame in the stack of a free, if that has it under the same callers; or else NULL. */
static const struct source_frame *frame_at_end(struct cursor blamed, uint32_t end)
{
    const struct source_frame *source = cursor_source(blamed);
    /* A function that ends in a tail call of free has left the stack, and only its caller is there. */
    if (end && end == blamed.stack_table->stacks.at[blamed.stack].caller)
        return source;
    for (struct cursor at = {blamed.stack_table, end, 0}; at.stack; at = cursor_next(at))
        if (cursor_source(at)->function == source->function && have_same_callers(at, blamed))
            return cursor_source(at);
    return NULL;
}

static bool is_whole(const struct observation *observation, unsigned seen)
{
    return observation->seen & seen && !(observation->seen & SEEN_MEMBER);
}

static void add_observation(struct window_waste *sums, const struct observation *observation)
{
    struct stack_waste *stack = stack_waste_of(sums, observation->stack);
    const struct placed_observation placed = {observation, stack,
                                              frame_at_end(stack->blamed, observation->end)};
    PUSH(sums->observations, placed);
    const unsigned seen = observation->seen;
    if (placed.end || seen & (SEEN_UNWRITTEN | SEEN_GROWN) || (seen & SEEN_REPEATED && !observation->end) ||
        is_whole(observation, SEEN_DUPLICATE | SEEN_MOVABLE))
        stack->contained += observation->blocks;
    if (seen & SEEN_OUTGROWN && observation->successor == observation->stack)
        stack->outgrown_itself += observation->blocks;
    stack->repeated += seen & SEEN_REPEATED ? observation->blocks : 0;
    stack->spare += seen & (SEEN_UNWRITTEN | SEEN_OVERSIZED) ? observation->blocks : 0;
    if (seen & SEEN_IN_BULK && !(seen & SEEN_NEWEST))
        stack->in_bulk += observation->blocks;
}

/* A block that was freed just after a larger one was allocated is growth if a container's growth did both, or
 * if its stack does so with most of its blocks. Blocks of random sizes do so by chance, but far less often.
 */
static bool is_growth(const struct window_waste *sums, const struct placed_observation *placed)
{
    const struct observation *observation = placed->observation;
    if (!(observation->seen & SEEN_OUTGROWN))
        return observation->seen & SEEN_GROWN;
    if (observation->successor == observation->stack &&
        placed->stack->outgrown_itself > placed->stack->allocs / 2)
        return true;
    return observation->end && observation->successor &&
           operation_grows(sums->stack_table, observation->end) &&
           operation_grows(sums->stack_table, observation->successor);
}

/* Stacks cannot tell one call of a function from the next call from the same place. So a function that frees
 * the block of its previous call, as a setter does, looks as if it freed its own. But its last block escapes.
 * Where any block does, only one that is freed further down the function, and before the next, is scratch. */
static bool is_scratch(const struct placed_observation *placed)
{
    return placed->end && (placed->stack->contained >= placed->stack->allocs ||
                           (placed->observation->seen & SEEN_NEWEST &&
                            placed->end->line >= cursor_source(placed->stack->blamed)->line));
}

/* Where the contents mostly vary, two blocks in a row that are equal by chance cannot be made once. */
static bool is_repeated(const struct placed_observation *placed)
{
    return placed->observation->seen & SEEN_REPEATED && placed->stack->repeated >= placed->stack->allocs / 2;
}

/* Returns WASTE_KINDS for none. A block that has grown has been changed, whatever it held before. */
static enum waste_kind kind_of(const struct window_waste *sums, const struct placed_observation *placed)
{
    const struct observation *observation = placed->observation;
    return observation->seen & SEEN_LOST           ? WASTE_LEAK
           : observation->seen & SEEN_UNWRITTEN    ? WASTE_UNUSED
           : is_whole(observation, SEEN_DUPLICATE) ? WASTE_DUPLICATE
           : is_whole(observation, SEEN_MOVABLE)   ? WASTE_MOVABLE
           : is_growth(sums, placed)               ? WASTE_GROWTH
           : is_repeated(placed)                   ? WASTE_REPEATED
           : is_scratch(placed)                    ? WASTE_SCRATCH
           : observation->seen & SEEN_OVERSIZED    ? WASTE_OVERSIZED
                                                   : WASTE_KINDS;
}

static void add_copy_evidence(const struct window_waste *sums, const struct placed_observation *placed,
                              bool has_grown)
{
    const struct observation *observation = placed->observation;
    struct copy_evidence *copies = &placed->stack->copies;
    const struct waste blocks = {.original = observation->original, .blocks = observation->blocks};
    copies->has_members |= observation->seen & SEEN_MEMBER;
    if (has_grown)
        copies->changed += deep_copies_include(sums->stack_table, observation->successor) ? 0 : blocks.blocks;
    else if (observation->seen & (SEEN_DUPLICATE | SEEN_MOVABLE))
        waste_add(observation->seen & SEEN_DUPLICATE ? &copies->duplicate : &copies->movable, &blocks);
    else if (observation->seen & (SEEN_CHANGED | SEEN_ORIGINAL_GONE))
        *(observation->seen & SEEN_CHANGED ? &copies->changed : &copies->original_gone) += blocks.blocks;
}

static void judge(struct window_waste *sums, const struct placed_observation *placed)
{
    const struct observation *observation = placed->observation;
    const enum waste_kind kind = kind_of(sums, placed);
    add_copy_evidence(sums, placed, kind == WASTE_GROWTH);
    if (kind == WASTE_KINDS)
        return;
    struct waste waste = {kind, observation->stack, .blocks = observation->blocks, observation->blocks,
                          observation->bytes};
    if (kind == WASTE_DUPLICATE || kind == WASTE_MOVABLE) {
        waste.original = observation->original;
    } else if (kind == WASTE_GROWTH) {
        waste.stack = observation->successor ? observation->successor : observation->stack;
        waste.size = observation->size;
        PUSH(sums->growth, placed);
    } else if (kind == WASTE_OVERSIZED) {
        waste.allocs = 0;
        waste.bytes = observation->unwritten_bytes;
        waste.size = placed->stack->spare >= placed->stack->allocs ? observation->most_written : 0;
    }
    waste_add(&stack_waste_of(sums, waste.stack)->kinds[kind], &waste);
}

/* A block may grow at one line and then at another. The size to reserve at each is the last. */
static void find_final_sizes(struct window_waste *sums)
{
    bool has_changed = true;
    for (size_t step = 0; has_changed && step < MOST_GROWTH_STEPS; step++) {
        has_changed = false;
        EACH(placed, sums->growth) {
            const struct observation *observation = (*placed)->observation;
            const struct stack_waste *successor = map_pair_get(&sums->by_stack, observation->successor, 0);
            const int64_t later = successor ? successor->final_size : 0;
            const int64_t size = later > observation->size ? later : observation->size;
            has_changed |= size > (*placed)->stack->final_size;
            if (size > (*placed)->stack->final_size)
                (*placed)->stack->final_size = size;
        }
    }
    EACH(stack, sums->stacks)
        if ((*stack)->final_size > (*stack)->kinds[WASTE_GROWTH].size)
            (*stack)->kinds[WASTE_GROWTH].size = (*stack)->final_size;
}

/* The buffer of a string or a vector has one size only by chance, and cannot easily come from a pool. */
static bool is_buffer(const struct stack_waste *stack)
{
    const char *operation = operation_beneath(stack->blamed.stack_table, stack->stack);
    return operation && fnmatch("*@(string|String|vector|Vec|vec!|format!)*", operation, FNM_EXTMATCH) == 0;
}

static void advise_pool(struct stack_waste *stack)
{
    int64_t blocks = stack->allocs;
    for (enum waste_kind kind = 0; kind < WASTE_SCRATCH; kind++)
        blocks -= stack->kinds[kind].blocks;
    if (blocks > 0 && stack->smallest == stack->largest && stack->in_bulk > stack->allocs / 2 &&
        !stack->deep_copy && !is_buffer(stack))
        stack->kinds[WASTE_POOL] = (struct waste){WASTE_POOL, stack->stack, .blocks = blocks,
                                                  .allocs = blocks, .size = stack->largest};
}

static bool is_in_libc(const struct source_frame *source)
{
    const struct module *module = source->frame->module;
    return module && (text_starts(module_name(module), "libc.so") ||
                      text_starts(module_name(module), "libc-2.") || text_starts(module_name(module), "ld-"));
}

/* Whether a language's runtime made the stack's blocks for itself, as with a stream's buffer or an exception.
 * The user cannot allocate those differently, but can still leak them. */
static bool belongs_to_runtime(const struct stack_waste *stack)
{
    static const char for_caller[] = "*@(dup|asprintf|getdelim|getline|realpath)*";
    const struct source_frame *blamed = cursor_source(stack->blamed), *outermost = NULL;
    struct cursor at = {stack->blamed.stack_table, stack->stack, 0};
    for (; cursor_source(at) != blamed && is_in_libc(cursor_source(at)); at = cursor_next(at))
        outermost = cursor_source(at);
    if (outermost)
        return fnmatch(for_caller, outermost->function->name, FNM_EXTMATCH) != 0;
    for (; cursor_source(at) != blamed; at = cursor_next(at)) {
        const char *name = cursor_source(at)->function->name;
        if (text_starts(name, "__cxa_") || strstr(name, "basic_filebuf::") ||
            text_starts(name, "std::rt::lang_start"))
            return true;
    }
    return blamed->is_library;
}

static struct window_waste sum_window(const struct run *run, const struct window *window)
{
    struct window_waste sums = {.stack_table = &run->stack_table};
    EACH_SITE(site, group, window)
        if (site->allocs > 0)
            add_site(&sums, site, *group);
    EACH(part, window->parts)
        EACH(group, (*part)->groups)
            EACH(observation, (*group)->observations)
                add_observation(&sums, observation);
    EACH(placed, sums.observations)
        judge(&sums, placed);
    find_final_sizes(&sums);
    deep_copies_judge(&sums.stacks, &sums.observations);
    EACH(stack, sums.stacks)
        advise_pool(*stack);
    map_free(&sums.by_stack);
    return sums;
}

wastes waste_in_window(struct arena *arena, const struct run *run, const struct window *window)
{
    wastes found = {0};
    if (run->stacks < STACKS_WASTE || window->problem)
        return found;
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    const struct window_waste sums = sum_window(run, window);
    EACH(stack, sums.stacks) {
        USE_ARENA(arena);
        const enum waste_kind end = belongs_to_runtime(*stack) ? WASTE_LEAK + 1 : WASTE_KINDS;
        for (const struct waste *waste = (*stack)->kinds; waste < (*stack)->kinds + end; waste++)
            if (waste->blocks > 0)
                PUSH(found, *waste);
    }
    arena_clear(&scratch);
    return found;
}
