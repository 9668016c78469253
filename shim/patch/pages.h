/* Executable memory near a function, and writing to code. Call these under the lock. */
#pragma once

#include "patch/code.h"

/* The address of CODE_LIMIT free bytes within `code_reach` of `near`, or 0 if there is no room. */
uintptr_t pages_find_room(uintptr_t near);

/* Writes code at the address that pages_find_room last returned, and marks those bytes as used. */
bool pages_add_code(const struct code *code);

/* Writes over existing code. Returns false if the system does not let it be writable. */
bool pages_write_code(const struct code *code, bool stays_writable);
