/* The entry points of waste/ for a block that is freed or reallocated. Each acts for the calling thread, and
 * takes a `key` as waste/waste.h does. */
#pragma once

#include "count/threads.h"

/* Call it before the real free or realloc, and then one of the next three. */
void waste_forget(struct thread *thread, const void *key, size_t size);

/* Call it before the real free, because it reads the block. */
void waste_freed(struct thread *thread, const void *key);

/* Call it after waste_allocated for the new block, or with a NULL `block` if there is none. */
void waste_reallocated(struct thread *thread, const void *old_key, const void *block);

/* The realloc has failed, and the block lives on. */
void waste_restore(struct thread *thread, const void *key);

/* Does what waste_forget and waste_freed do, more quickly, for a block of glibc's. `frame` is the hook's
 * frame address. */
void waste_freed_by_glibc(struct thread *thread, const void *start, size_t size, uint32_t site,
                          const uintptr_t *frame);
