/* Keeps the stacks in order of id, in arrays that double and never move, with a hash table of their ids. */
#include "stacks/stack_ids.h"

#include "base/fault.h"
#include "base/memory.h"
#include "base/table.h"

#include <string.h>

enum { FIRST_ARRAY_BITS = 9, ID_BITS = 30 };

static struct {
    uint32_t count;
    struct table index;
    struct stack *arrays[ID_BITS + 1];
} known;

/* An id's place is a number whose highest bit names its array, and whose other bits are its position there.
 */
INLINE uint32_t place_of(uint32_t id)
{
    return id - 1 + (1 << FIRST_ARRAY_BITS);
}

INLINE unsigned array_of(uint32_t id)
{
    return 31 - (unsigned)__builtin_clz(place_of(id));
}

INLINE struct stack *stack_at(uint32_t id)
{
    return &known.arrays[array_of(id)][place_of(id) - (1U << array_of(id))];
}

static struct table_key key_of(const struct table *index, uintptr_t id)
{
    (void)index;
    const struct stack *stack = stack_at((uint32_t)id);
    return (struct table_key){stack->caller, stack->frame};
}

static const struct table_layout layout = {.slot_size = sizeof(uint32_t), .key_of = key_of};

static bool make_room(uint32_t id)
{
    if (id >> ID_BITS) {
        fault_set(FAULT_MEMORY, "there are more than 2^30 stacks");
        return false;
    }
    struct stack **array = &known.arrays[array_of(id)];
    return *array || (*array = arena_alloc(sizeof **array << array_of(id)));
}

uint32_t stack_ids_add(struct stack stack)
{
    const uint32_t found = stack_ids_find(stack), id = known.count + 1;
    if (found || !make_room(id))
        return found;
    *stack_at(id) = stack;
    STORE_RELEASE(known.count, id);
    return table_set(&known.index, &layout, (struct table_key){stack.caller, stack.frame}, id) ? id : 0;
}

uint32_t stack_ids_find(struct stack stack)
{
    return (uint32_t)table_get(&known.index, &layout, (struct table_key){stack.caller, stack.frame});
}

uint32_t stack_ids_count(void)
{
    return LOAD_ACQUIRE(known.count);
}

struct stack stack_ids_stack(uint32_t id)
{
    return *stack_at(id);
}

void stack_ids_reset(void)
{
    memset(&known, 0, sizeof known);
}
