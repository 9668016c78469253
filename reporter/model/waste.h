/* The kinds of waste, and an amount of one kind. countalloc-guide(7) defines each kind. */
#pragma once

#include "base/number.h"

/* A block has the first kind that fits it. */
enum waste_kind {
    WASTE_LEAK,
    WASTE_UNUSED,
    WASTE_DUPLICATE,
    WASTE_MOVABLE,
    WASTE_REPEATED,
    WASTE_GROWTH,
    WASTE_SCRATCH,
    WASTE_OVERSIZED,
    WASTE_POOL, /* advice, and not waste: its blocks may also be scratch or oversized */
    WASTE_KINDS
};

extern const char *const waste_kind_names[WASTE_KINDS];

struct waste {
    enum waste_kind kind;
    uint32_t stack;
    uint32_t original; /* for a copy, the stack that allocated what it copies; or 0 */
    int64_t blocks;
    int64_t allocs, bytes; /* what the cure would save; for a leak, what it would free */
    int64_t size;          /* to reserve, to ask for, or of each block of a pool; otherwise 0 */
};

typedef VECTOR(struct waste) wastes;

/* Adds `more`, of the same kind, to a sum. The stacks are those of whichever has more blocks. */
void waste_add(struct waste *sum, const struct waste *more);
