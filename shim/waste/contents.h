/* Fills new blocks with a pattern, and tells from what is left of it how much the program wrote. Pages of a
 * huge block that are not resident are neither written nor read, so they stay out of memory. */
#pragma once

#include "base/common.h"

/* Fills a block from the offset `from` to its end. */
void contents_fill(char *block, size_t from, size_t size);

/* The offset just past the last byte that was written, or 0 if none was. In a block that was not filled, any
 * resident byte counts as written. */
size_t contents_written(const char *block, size_t size, bool is_filled);

/* Hashes some bytes. It is quicker than hash_bytes, whose values dumps hold and which therefore cannot
 * change. */
uint64_t contents_hash(const char *bytes, size_t length);

/* Whether each byte from `from` up to `end` is zero, or still has the pattern. */
bool contents_are_blank(const char *block, size_t from, size_t end);

/* Calls visit(start, end, arg) for each run of resident pages in a range, cut to that range, from the highest
 * down, until it returns false. If the kernel will not say, every page counts as resident. */
void contents_each_resident(uintptr_t start, uintptr_t end, bool (*visit)(uintptr_t, uintptr_t, void *),
                            void *arg);
