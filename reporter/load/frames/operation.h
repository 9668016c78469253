/* Names the library operation through which the user's code allocated. */
#pragma once

#include "model/source_frame.h"

/* The operation that the blamed frame called, such as "std::deque constructor", "std::string copy" or
 * "Vec::push growth". Returns NULL if it called an allocator directly. Pass the result through text_plain to
 * print it. */
const char *operation_beneath(const struct stack_table *stack_table, uint32_t stack);

/* Whether a function beneath the blamed frame is one that enlarges a container, as _M_realloc_insert does. */
bool operation_grows(const struct stack_table *stack_table, uint32_t stack);
