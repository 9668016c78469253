/* Sets head's waste against base's, at the lines that one edit changed. */
#include "explain/blame/origins/kinds.h"

#include <math.h>

/* Whether the cure for a kind can save bytes where the number of blocks is as before. */
static bool is_measured_in_bytes(enum waste_kind kind)
{
    return kind == WASTE_LEAK || kind == WASTE_UNUSED || kind == WASTE_OVERSIZED;
}

void new_waste_add(struct new_waste *sum, const struct new_waste *more)
{
    sum->allocs += more->allocs;
    sum->bytes += more->bytes;
    if (more->example && (!sum->example || more->example->bytes > sum->example->bytes)) {
        sum->example = more->example;
        sum->original = more->original;
    }
}

/* A line that was wasteful already, and that a distant edit only runs more often, has no new waste: one more
 * table entry that passes through an old scratch buffer is not the author's to fix. The waste is new if the
 * edit is in the allocating function or its caller, or if these very stacks ran without it in base. */
static unsigned old_kinds(const struct signed_sites *sites, const struct part *part)
{
    unsigned in_stacks = 0;
    bool ran_in_base = false;
    EACH(entry, part->entries) {
        const struct suspect *suspect = suspect_of(entry);
        if (!entry->path || entry->path->is_scratch ||
            (suspect->kind == SUSPECT_IN_STACK && suspect->call->depth <= 1))
            return 0;
        /* If no edit bears on the stack, its input changed. But an edit to a type, such as one that loses its
         * move constructor, may make copies anywhere. */
        if (suspect->kind == SUSPECT_NONE)
            return ~(1U << WASTE_LEAK |
                     (sites->edits->edited.count > 0 ? 1U << WASTE_DUPLICATE | 1U << WASTE_MOVABLE : 0));
        ran_in_base |= entry->side == BASE;
        in_stacks |= entry->waste && entry->is_base_waste ? 1U << entry->waste->kind : 0;
    }
    return (ran_in_base ? in_stacks : part->kinds_in_base) & ~(1U << WASTE_LEAK);
}

void kinds_add_part(struct new_waste *sums, const struct signed_sites *sites, const struct part *part)
{
    const unsigned old = old_kinds(sites, part);
    EACH(entry, part->entries) {
        const struct waste *waste = entry->waste;
        if (!waste || (old & 1U << waste->kind))
            continue;
        const int128 weight = sites->weights[entry->is_base_waste ? BASE : HEAD];
        struct new_waste more = {blame_value(sites->blame, weight * waste->allocs),
                                 .bytes = blame_value(sites->blame, weight * waste->bytes)};
        if (!entry->is_base_waste) {
            more.example = waste;
            more.original = waste->original
                                ? cursor_source(cursor_blamed_line(sites->head_stacks, waste->original))
                                : NULL;
        }
        new_waste_add(&sums[waste->kind], &more);
    }
}

const struct new_waste *kinds_within_rise(const struct new_waste *sums, const struct blame *blame,
                                          const struct origin *origin)
{
    const struct cause_amounts rise = cause_amounts_of(blame, origin->change);
    struct new_waste found[WASTE_KINDS] = {0};
    bool any = false;
    for (enum waste_kind kind = 0; kind < WASTE_KINDS; kind++) {
        struct new_waste waste = sums[kind];
        waste.allocs = fmaxl(0, kind == WASTE_LEAK ? waste.allocs : fminl(waste.allocs, rise.allocs));
        waste.bytes = fmaxl(0, kind == WASTE_LEAK ? waste.bytes : fminl(waste.bytes, rise.bytes));
        /* A new member or a larger constant makes the blocks that were already lost larger, and that is no
         * new leak. */
        const bool bytes_count = is_measured_in_bytes(kind) && !(kind == WASTE_LEAK && origin->declaration);
        if (!waste.example || (waste.allocs == 0 && (waste.bytes == 0 || !bytes_count)))
            continue;
        found[kind] = waste;
        found[kind].example = mem_copy(waste.example, sizeof *waste.example);
        any = true;
    }
    return any ? mem_copy(found, sizeof found) : NULL;
}

enum cause_kind kind_of_rise(const struct cause *cause)
{
    if (cause->waste[WASTE_LEAK].example)
        return (enum cause_kind)WASTE_LEAK;
    const struct cause_amounts *rise = &cause->amounts;
    enum waste_kind largest = 0;
    long double largest_share = 0, all = 0;
    for (enum waste_kind kind = 0; kind < WASTE_KINDS; kind++) {
        const struct new_waste *waste = &cause->waste[kind];
        const long double share = fmaxl(rise->allocs > 0 ? waste->allocs / rise->allocs : 0,
                                        rise->bytes > 0 ? waste->bytes / rise->bytes : 0);
        largest = share > largest_share ? kind : largest;
        largest_share = fmaxl(share, largest_share);
        all += share;
    }
    return 2 * all >= 1                           ? (enum cause_kind)largest
           : rise->allocs <= 0 && rise->bytes > 0 ? CAUSE_LARGER
                                                  : CAUSE_MORE;
}
