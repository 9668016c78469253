/* The memory from which the search for leaks starts: data segments, thread-local storage, stacks, and what
 * the program has mapped. The allocator's own memory is left out, because freed blocks keep old pointers. */
#pragma once

#include "runtime/modules.h"

/* `is_libc` is set for the C library's data, which holds the state of its malloc. */
typedef void root_visitor(uintptr_t start, uintptr_t end, bool is_libc);

/* Notes the registers and the stack of the exiting thread. Under the lock. */
void roots_capture_caller(void);

/* Visits each range, some of which may not be readable. `allocator` is the library that provides malloc, or
 * NULL. Returns false if some thread's stack could not be found. Call it after roots_capture_caller, from a
 * job of other_threads_stop_for. */
bool roots_each(const struct link_map *allocator, root_visitor *visit_range);
