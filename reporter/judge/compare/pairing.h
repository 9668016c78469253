/* Pairs each of base's windows with the one of head that has the same key. */
#pragma once

#include "model/verdict.h"

/* Gives the verdict a row for each key, with its windows. Refuses one that cannot be judged. */
FALLIBLE pairing_make_rows(struct verdict *verdict);
