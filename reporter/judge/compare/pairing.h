/* Pairs each of base's windows with the one of head that has the same key. Under `git`, it also marks the
 * rows of tools such as the compiler, which cannot fail. */
#pragma once

#include "model/verdict.h"

/* Gives the verdict a row for each key, with its windows. Refuses one that cannot be judged. */
FALLIBLE pairing_make_rows(struct verdict *verdict);
