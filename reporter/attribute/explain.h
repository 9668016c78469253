/* Finds the line, and the callers, that account for most of one function's change. */
#pragma once

#include "attribute/netting.h"

/* Reorders the account's entries, and moves their cursors. */
struct culprit explain(const struct ledger *ledger, const struct account *account, const struct hunks *hunks);
