/* Which windows of a run each entry of a budget limits. */
#pragma once

#include "load/budget.h"
#include "model/verdict.h"

/* An entry, and the windows that it limits. */
struct entry_match {
    struct budget_entry *entry;
    VECTOR(struct row *) rows;
    bool matches_any; /* even one that the rules leave out */
};

struct matching {
    struct verdict *verdict;
    struct entry_match *matches; /* one for each entry */
};

/* Gives the verdict its rows, and each entry those that it matches. A row that the rules leave out is
 * REMOVED. */
FALLIBLE matching_find(const struct budget *budget, struct run *run, const struct rules *rules,
                       struct matching *matching);

/* Returns a pattern that matches this key and no other. */
const char *matching_pattern_for(const char *key);

/* Returns an error if the row has no figure on an axis that is to be limited. */
FALLIBLE matching_check_known(const struct budget *budget, const struct row *row, enum axis axis);
