/* Pairs the tests of base and head whose source text is alike. */
#pragma once

#include "base/side.h"
#include "explain/source/outline.h"

struct test_body {
    struct token_range tokens;
    strings windows; /* one for each of its parameters */
};

typedef VECTOR(struct test_body) test_bodies;

/* Returns head's partner for each of base's bodies, or NULL for one that has none. Bodies that are equally
 * alike are paired in order. */
const struct test_body *const *similar_bodies_pair(const test_bodies bodies[SIDES]);
