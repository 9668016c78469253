/* The sites of one window on both sides, as signed entries that can be grouped and summed. */
#pragma once

#include "attribute/blame.h"

struct entry {
    const struct site *site;
    struct cursor cursor;
    uint32_t key; /* what the entries are sorted by */
    enum side side;
};

struct ledger {
    VECTOR(struct entry) entries;
    int64_t weights[SIDES]; /* each side's sites are multiplied by the other's ops; base's are negative */
    bool has_net;
    struct change total; /* of the window, which says which axes matter */
};

/* Some consecutive entries. */
struct slice {
    struct entry *at;
    size_t count;
};

/* Sorts by key. */
void slice_sort(struct slice slice);

/* Takes the entries that share the first one's key off a sorted slice. */
struct slice slice_take(struct slice *slice);

struct change ledger_sum(const struct ledger *ledger, struct slice slice);

/* How large a change is, as shares of the window's own. */
long double ledger_weight(const struct ledger *ledger, struct change change);

/* An order in which equal changes, and opposite ones, come together. */
int change_order(struct change a, struct change b);
