/* Nets a window's change per function, and takes out what has only moved. */
#pragma once

#include "attribute/ledger.h"

/* One function's entries, and their sum. */
struct account {
    const struct function *function;
    struct slice slice;
    struct change change;
    long double weight; /* for ranking */
};

typedef VECTOR(struct account) accounts;

/* The accounts whose change is not zero. Renamed functions are added to the blame's moves instead. */
accounts netting_settle(struct ledger *ledger, struct blame *blame);
