/* Numbers the lines of source that stacks are blamed on, so that figures can be added up by line. */
#pragma once

#include "model/source_frame.h"

/* Set the first two fields, and leave the others zero. */
struct lines {
    const struct stack_table *stack_table;
    bool by_function;              /* all the lines of a function share one number */
    VECTOR(struct cursor) cursors; /* by number: at the line, in the first stack that was blamed on it */
    struct map numbers;
};

/* The number of the line that a cursor is at. A line that is new gets the next number. */
size_t lines_number_at(struct lines *lines, struct cursor cursor);

/* The number of the line that a stack is blamed on. The stack must not be 0. */
size_t lines_number(struct lines *lines, uint32_t stack);

void lines_free(struct lines *lines);
