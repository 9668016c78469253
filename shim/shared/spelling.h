/* Turns symbols into short function names that stay the same from one build to the next. The shim and the
 * reporter are both built from this module, so that a window and a stack frame spell a function alike. It
 * allocates nothing, and includes nothing else of the shim's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SPELLING_WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Buffers for a symbol before and after demangling. What does not fit is cut off. */
enum { SPELLING_LIMIT = 64 << 10 };
struct spelling {
    char bare[SPELLING_LIMIT], demangled[SPELLING_LIMIT];
    size_t length;
};

/* Demangles a C++ or Rust symbol, and drops what a rebuild may change: parameters, template arguments, ABI
 * tags, hashes, lambda numbers, and the suffixes of the compiler's clones. The result lies in `room`. */
const char *spelling_of(const char *symbol, struct spelling *room);

bool spelling_is_rust(const char *symbol);

/* Whether this build can demangle. After `make DEMANGLER=no`, a mangled name stays as it is. */
extern const bool spelling_can_demangle;
