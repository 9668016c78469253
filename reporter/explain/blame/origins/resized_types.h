/* The types whose size differs between the two builds, and whether one explains a change in bytes. */
#pragma once

#include "explain/blame/line_groups.h"

struct resized_type {
    const char *name;
    struct edit declaration; /* with the two sizes */
};

typedef VECTOR(struct resized_type) resized_types;

/* Largest first. `edits` may be NULL. */
resized_types resized_types_find(const struct run *base, const struct run *head, struct edits *edits);

/* The declaration of a type whose two sizes give exactly the line's two sums, or NULL. */
const struct edit *resized_types_explain(const resized_types *types, const struct signed_sites *sites,
                                         const struct line_pair *line);
