/* Cuts a function's lines into parts, and pairs rises with falls, on the strongest evidence first. */
#include "explain/blame/origins/parts.h"

#include <math.h>

/* Only this many of the largest rises, and of the largest falls, are compared with one another. */
enum { PARTS_COMPARED = 1000 };

bool place_same(struct place a, struct place b)
{
    return a.function == b.function && a.elsewhere == b.elsewhere && a.declaration == b.declaration;
}

static const struct function *family_of(struct place place, struct cursor cursor)
{
    if (place.elsewhere)
        return place.elsewhere;
    for (; cursor.stack; cursor = cursor_caller(cursor))
        if (cursor_source(cursor)->function->seen[BASE] && cursor_source(cursor)->function->seen[HEAD])
            return cursor_source(cursor)->function;
    return NULL;
}

/* `type` is a type whose new size explains the line's change exactly, which is better than any suspect. */
static void add_line(parts *all, const struct function *function, const struct line_pair *line,
                     const struct edit *type)
{
    const size_t first = all->count;
    struct map by_place = {0};
    unsigned kinds_in_base = 0;
    for (size_t i = 0; i < line->range.count; i++)
        if (line->range.at[i].waste && line->range.at[i].side == BASE)
            kinds_in_base |= 1U << line->range.at[i].waste->kind;
    for (size_t i = 0; i < line->range.count; i++) {
        struct signed_site entry = line->range.at[i];
        const struct suspect *suspect = suspect_of(&entry);
        if (!suspect)
            continue;
        struct place place = {function, .declaration = type};
        if (!type) {
            entry.cursor = suspect_cursor(&entry);
            place = (struct place){cursor_source(entry.cursor)->function,
                                   suspect->kind == SUSPECT_ELSEWHERE ? suspect->function : NULL,
                                   suspect->kind == SUSPECT_DECLARATION ? suspect->edit : NULL};
        }
        /* A place has a function elsewhere or a declaration, but never both. */
        void **number = map_pair_slot(&by_place, (uintptr_t)place.function,
                                      (uintptr_t)place.elsewhere | (uintptr_t)place.declaration);
        if (!*number) {
            PUSH(*all, (struct part){place, .line = first, kinds_in_base, family_of(place, entry.cursor)});
            *number = (void *)(uintptr_t)all->count;
        }
        const size_t at = (uintptr_t)*number - 1;
        PUSH(all->at[at].entries, entry);
        all->at[at].change = change_sum(all->at[at].change, entry.change);
    }
    map_free(&by_place);
}

void parts_add(parts *all, const struct signed_sites *sites, const resized_types *types,
               const struct function_group *group)
{
    const line_pairs lines = line_pairs_list(sites, group->range, PAIR_SIMILAR);
    EACH(line, lines) {
        const struct edit *type = resized_types_explain(types, sites, line);
        USE_ARENA(sites->scratch);
        if (signed_sites_has_change(sites, line->change))
            add_line(all, group->function, line, type);
    }
    mem_free(lines.at);
}

/* The reasons to think that a rise and a fall are the same allocations, from the strongest to the weakest. */
enum evidence { SAME_FIGURES, SAME_LINE, SAME_FAMILY, SAME_BLOCK_SIZE, AS_MANY_BLOCKS, EVIDENCES };

static int128 magnitude(int128 value)
{
    return value < 0 ? -value : value;
}

static const struct function *named_function(struct place place)
{
    return place.elsewhere ? place.elsewhere : place.function;
}

static bool has_evidence(const struct part *a, const struct part *b, enum evidence evidence)
{
    const struct change x = a->change, y = b->change;
    /* A new leak is not made good by whatever else is no longer allocated. */
    if ((x.leaked > 0 && y.leaked >= 0) || (y.leaked > 0 && x.leaked >= 0))
        return false;
    if (evidence == SAME_LINE)
        return a->line == b->line;
    if (evidence == SAME_FAMILY)
        return named_function(a->place) == named_function(b->place) || (a->family && a->family == b->family);
    if (x.allocs == 0 || y.allocs == 0 || (x.allocs > 0) == (y.allocs > 0))
        return false;
    if (evidence == SAME_FIGURES)
        return x.allocs == -y.allocs && x.bytes == -y.bytes;
    if (evidence == SAME_BLOCK_SIZE)
        return x.bytes % x.allocs == 0 && y.bytes % y.allocs == 0 && x.bytes / x.allocs == y.bytes / y.allocs;
    /* Counts that nearly cancel are chance if they are small, and say nothing if they cancel exactly, since
     * most lines of a loop run equally often. */
    return x.allocs + y.allocs != 0 && magnitude(x.allocs + y.allocs) <= magnitude(x.allocs) / 10;
}

/* The entries of `from` count against the heaviest line of `to` from now on. */
static void add_to(struct part *to, struct part *from, const struct signed_sites *sites)
{
    const struct site_range own = {to->entries.at, to->entries.count};
    const struct signed_site *heaviest = site_range_heaviest(own, HEAD);
    struct signed_site entry = heaviest ? *heaviest : *site_range_heaviest(own, BASE);
    EACH(other, from->entries) {
        entry.change = other->change;
        entry.waste = other->waste;
        entry.is_base_waste = other->is_base_waste;
        PUSH(to->entries, entry);
    }
    to->change = change_sum(to->change, from->change);
    to->towards = signed_sites_rank(sites, to->change).towards;
    to->kinds_in_base |= from->kinds_in_base;
    *from = (struct part){.place = from->place};
}

static bool goes_windows_way(const struct blame *blame, struct change change)
{
    EACH_SITE_AXIS(axis)
        if (blame_towards(blame, change, axis) > 0)
            return true;
    return change.leaked > 0;
}

static int largest_first(const void *left, const void *right)
{
    const struct part *a = *(struct part *const *)left, *b = *(struct part *const *)right;
    const int order = ORDER(fabsl(b->towards), fabsl(a->towards));
    return order ? order : ORDER(a, b);
}

/* Here a rise is a part that went the way that the window did. */
void parts_cancel_moves(parts *all, const struct signed_sites *sites)
{
    USE_ARENA(sites->scratch);
    VECTOR(struct part *) rises = {0}, falls = {0};
    EACH(part, *all) {
        part->towards = signed_sites_rank(sites, part->change).towards;
        if (part->towards > 0)
            PUSH(rises, part);
        else if (part->towards < 0)
            PUSH(falls, part);
    }
    SORT(rises, largest_first);
    SORT(falls, largest_first);
    for (enum evidence evidence = 0; evidence < EVIDENCES; evidence++)
        for (size_t i = 0; i < falls.count && i < PARTS_COMPARED; i++)
            for (size_t j = 0; j < rises.count && j < PARTS_COMPARED && falls.at[i]->towards < 0; j++) {
                struct part *fall = falls.at[i], *rise = rises.at[j];
                if (rise->towards <= 0 || !has_evidence(rise, fall, evidence))
                    continue;
                if (goes_windows_way(sites->blame, change_sum(rise->change, fall->change)))
                    add_to(rise, fall, sites);
                else
                    add_to(fall, rise, sites);
            }
}
