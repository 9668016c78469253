/* Recognises code that allocates only on its caller's behalf, and so is not blamed: libraries and vendored
 * code by their files, copy constructors by their symbols, and wrappers of malloc by how they are used. */
#pragma once

#include "load/frames/source_frames.h"

/* Whether a demangled name is in the C++ or Rust standard library. It is only for code that has no file,
 * since the user may specialise a template of `std`, or implement its traits. */
bool is_library_name(const char *name, bool is_rust);

/* Whether a demangled name is that of an allocator's entry point, or is built on one, as xmalloc is. */
bool is_allocator_name(const char *name);

/* Sets `is_wrapper`, `is_library` and `is_copy` in the runs' source frames. `skips` are the globs of --skip.
 */
void wrappers_mark(const struct function_table *function_table, const runs sides[SIDES],
                   const strings *skips);
