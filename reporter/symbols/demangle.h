/* Function names as people know them, and as they stay from one build to the next. */
#pragma once

#include <stdbool.h>

/* Demangles a C++ or Rust symbol, and drops what a rebuild may change: parameters, template arguments, ABI
 * tags, hashes, lambda numbers, and the suffixes of the compiler's clones. */
const char *demangle(const char *symbol);

bool is_rust_symbol(const char *symbol);
