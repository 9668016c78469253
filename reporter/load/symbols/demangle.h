/* Function names as people know them, and as they stay from one build to the next. */
#pragma once

#include "spelling.h"

/* Returns what spelling_of does, as a string of its own. */
const char *demangle(const char *symbol);

/* Whether a mangled name is that of a C++ copy constructor or copy assignment. `symbol` may be NULL. */
bool symbol_is_copy(const char *symbol);
