/* The shim's own memory. None of it comes from the program's heap, whose addresses must not move.
 * Everything here is lock-free, returns zeroed memory, and on failure returns NULL and sets FAULT_MEMORY. */
#pragma once

#include "base/common.h"

void *pages_map(size_t size);
void pages_unmap(void *pages, size_t size);

/* Memory that is never freed, aligned to 16 bytes. */
void *arena_alloc(size_t size);

/* A terminated copy of `length` bytes of text, in the arena. */
char *arena_copy(const char *text, size_t length);

/* The texts of a list that ends with NULL, one after another. If memory ran out, it is the first alone. */
const char *arena_join(const char *const *parts);

/* A static bump allocator, which serves the allocations that libc makes when the shim calls it, as dlsym
 * does. Its blocks are never reused. When it is full, private_alloc returns NULL and sets no fault. */
void *private_alloc(size_t alignment, size_t size);
bool private_owns(const void *block);
size_t private_size(const void *block);

/* Returns the start of the private heap, and sets `end` to the end of what has been used. */
const char *private_extent(const char **end);

/* The smallest page that any system has. */
enum { PAGE_SHIFT = 12 };

/* Whether a word of anyone's memory can be read without a fault. */
bool address_is_readable(uintptr_t address);
