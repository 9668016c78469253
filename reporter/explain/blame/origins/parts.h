/* A window's change, cut into parts that each have one allocating line and one suspect. A rise in one part
 * and a fall in another are added together where they are the same allocations, which have only moved. */
#pragma once

#include "explain/blame/origins/resized_types.h"
#include "explain/blame/origins/suspects.h"

/* Where a change is put down to. */
struct place {
    const struct function *function;  /* the one that the entries' cursors are in */
    const struct function *elsewhere; /* an edited function that is not in the stacks; or NULL */
    const struct edit *declaration;   /* or NULL */
};

struct part {
    struct place place;
    VECTOR(struct signed_site)
    entries; /* with their cursors at the place; none once it is added to another */
    struct change change;
    size_t line;                   /* a number that the parts of one allocating line share */
    unsigned kinds_in_base;        /* a bit for each kind of waste that base has at that line */
    const struct function *family; /* the place's function, or else its nearest caller that both sides have */
    long double towards;           /* as in struct rank */
};

typedef VECTOR(struct part) parts;

/* Adds the parts of one function. Reorders the group's entries. */
void parts_add(parts *all, const struct signed_sites *sites, const resized_types *types,
               const struct function_group *group);

/* Adds each fall to the rise that it moved to, or the other way round if the fall is the larger. */
void parts_cancel_moves(parts *all, const struct signed_sites *sites);

bool place_same(struct place a, struct place b);
