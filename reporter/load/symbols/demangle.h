/* Function names as people know them, and as they stay from one build to the next. */
#pragma once

#include "spelling.h"

/* Returns what spelling_of does, as a string of its own. */
const char *demangle(const char *symbol);
