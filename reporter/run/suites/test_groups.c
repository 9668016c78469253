/* Takes the tests in base's order, and splits them into increasing subsequences of head's, as patience
 * sorting does. */
#include "run/suites/test_groups.h"

#include "run/suites/protocol.h"

#include <string.h>

enum { FEW_TESTS = 32 };

struct pile {
    int64_t last_position; /* in head */
    uintptr_t number;      /* of its process */
    size_t bytes;          /* of the names in that process */
};

typedef VECTOR(struct pile) piles;

static const struct window_part *first_part(const struct window *window)
{
    const struct window *own = window->owner ? window->owner : window;
    return own->parts.count > 0 ? own->parts.at[0] : NULL;
}

/* A framework may fork for each test, and the window is then the first of its process. */
static int64_t position_of(const struct window_part *part)
{
    return !part ? 0 : part->image->suite ? part->id : part->image->pid;
}

struct test_pair test_pair_of(const struct window *base, const struct window *head)
{
    struct test_pair pair;
    for (enum side side = 0; side < SIDES; side++) {
        const struct window *window = side == BASE ? base : head;
        const struct window_part *part = first_part(window);
        pair.names[side] = window->test->window;
        pair.commands[side] = part ? part->image->conditions->command_digest : "";
        pair.positions[side] = position_of(part);
    }
    return pair;
}

static int by_commands(const struct test_pair *a, const struct test_pair *b)
{
    const int order = strcmp(a->commands[BASE], b->commands[BASE]);
    return order ? order : strcmp(a->commands[HEAD], b->commands[HEAD]);
}

static int in_order_of_base(const void *left, const void *right)
{
    const struct test_pair *a = left, *b = right;
    return by_commands(a, b) ? by_commands(a, b) : ORDER(a->positions[BASE], b->positions[BASE]);
}

/* Returns the first pile that the test can go on, or NULL if that would take too many. The piles of a
 * shuffled list number twice its square root. */
static struct pile *pile_for(piles *all, int64_t position, size_t test_count)
{
    EACH(pile, *all)
        if (pile->last_position < position)
            return pile;
    PUSH(*all, (struct pile){0});
    return (size_t)all->count * all->count <= test_count ? &all->at[all->count - 1] : NULL;
}

bool test_groups_in_order(test_pairs *pairs, struct map *groups)
{
    if (pairs->count <= FEW_TESTS)
        return false;
    SORT(*pairs, in_order_of_base);
    *groups = (struct map){0};
    piles all = {0};
    uintptr_t processes = 0;
    EACH(pair, *pairs) {
        if (pair > pairs->at && by_commands(pair - 1, pair) != 0)
            all.count = 0;
        if (map_get(groups, pair->names[BASE]))
            continue;
        struct pile *pile = pile_for(&all, pair->positions[HEAD], pairs->count);
        if (!pile)
            return false;
        size_t bytes = 0;
        for (enum side side = 0; side < SIDES; side++)
            if (side == BASE || strcmp(pair->names[BASE], pair->names[HEAD]) != 0)
                bytes += strlen(pair->names[side] + test_prefix_length(pair->names[side])) + 1;
        if (pile->number == 0 || pile->bytes + bytes > FILTER_LIMIT)
            *pile = (struct pile){.number = ++processes};
        pile->last_position = pair->positions[HEAD];
        pile->bytes += bytes;
        for (enum side side = 0; side < SIDES; side++)
            *map_slot(groups, pair->names[side]) = (void *)pile->number;
    }
    return true;
}

bool test_groups_kept_order(const test_pairs *pairs, const struct map *groups, const struct run *run,
                            enum side side)
{
    struct map parts = {0}, latest = {0}; /* by the test's name, and by the number of its process */
    EACH(window, run->windows)
        if ((*window)->test && !(*window)->owner)
            *map_slot(&parts, (*window)->test->window) = (void *)first_part(*window);
    bool is_kept = true;
    EACH(pair, *pairs) {
        const struct window_part *part = map_get(&parts, pair->names[side]);
        void **slot = map_pair_slot(&latest, (uintptr_t)map_get(groups, pair->names[side]), 0);
        is_kept &= !*slot || position_of(*slot) <= position_of(part);
        *slot = (void *)part;
    }
    map_free(&parts);
    map_free(&latest);
    return is_kept;
}

struct map test_groups_of_one(const strings *names)
{
    struct map groups = {0};
    for (uintptr_t i = 0; i < names->count; i++)
        *map_slot(&groups, names->at[i]) = (void *)(i + 1);
    return groups;
}
