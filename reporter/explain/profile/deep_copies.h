/* Makes one finding of a copy of a container or an object. Only some of its blocks are filled by memcpy, so
 * the others take their kind from those. */
#pragma once

#include "explain/profile/stack_waste.h"

/* Whether a stack passes through a copy constructor, a copy assignment or a clone. */
bool deep_copies_include(const struct stack_table *stack_table, uint32_t stack);

/* Revises the kinds of the stacks that do. What it allocates is not needed afterwards. */
void deep_copies_judge(const stack_wastes *stacks, const placed_observations *observations);
