/* Numbers the stacks that this process has seen. A stack is a frame under the stack that called it. There can
 * be millions, so each takes 8 bytes, and 8 to 16 more in the index. */
#pragma once

#include "base/common.h"

struct stack {
    uint32_t caller; /* its id, or 0 for the outermost frame */
    uint32_t frame;  /* its id */
};

/* The id of a stack, from 1, or 0 if it has none yet. This needs no lock, but may then miss a stack that has.
 */
uint32_t stack_ids_find(struct stack stack);

/* The same under the lock, and a new stack gets the next id. Returns 0 if memory ran out. */
uint32_t stack_ids_add(struct stack stack);

/* The last id that was given. */
uint32_t stack_ids_count(void);

struct stack stack_ids_stack(uint32_t id);

/* In a forked child. */
void stack_ids_reset(void);
