/* The memory that the program has mapped for itself, which may hold pointers to blocks. */
#pragma once

#include "runtime/address_space.h"

/* These three take the lock. A read-only file holds no pointers until it is made writable. */
void own_mappings_add(const void *start, size_t size, bool is_read_only_file);
void own_mappings_remove(const void *start, size_t size);
void own_mappings_allow_writing(const void *start, size_t size);

/* The ranges that may hold pointers. Under the lock. */
const struct address_range *own_mappings_list(size_t *count);
