/* Functions that `calls_hook` must not hook because of what they do, even if their instructions can be
 * moved. */
#pragma once

#include "elf/symbols.h"

/* Why the function cannot be called from the wrapper, or NULL. */
const char *hazard_of(const struct symbol *function);
