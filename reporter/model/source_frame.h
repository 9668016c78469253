/* A stack as a chain of named functions, inlined ones included. */
#pragma once

#include "base/side.h"
#include "model/run.h"

/* The lines of a function that are in some stack of one side. */
struct line_layout {
    int64_t first, last;
    uint64_t pattern; /* a hash of their distances from the first */
};

/* A function, by the name that stays the same from one build to the next. */
struct function {
    const char *name;
    uint32_t index;
    bool is_wrapper; /* it allocates only on its caller's behalf */
    bool is_unnamed; /* known only as a module and an offset */
    bool is_skipped; /* it is a wrapper because of --skip */
    bool is_rust;
    bool has_debug_information; /* in some run */
    enum signature signature;
    bool seen[SIDES];
    struct line_layout layouts[SIDES];
};

/* A place in a function. */
struct source_frame {
    struct function *function;
    const char *file; /* or NULL */
    int64_t line;
    const struct frame *frame;
    bool is_wrapper; /* it is never blamed */
    bool is_library; /* it is a wrapper because the user did not write it */
    bool is_copy;    /* a copy constructor, a copy assignment or Rust's `clone`, which is a wrapper too */
};

/* A frame's source frames, innermost first. There is at least one. */
struct source_frames {
    size_t count;
    struct source_frame at[];
};

/* A position in a stack, which moves outwards. */
struct cursor {
    const struct stack_table *stack_table;
    uint32_t stack; /* 0 once it has passed the outermost */
    uint32_t level;
};

/* NULL past the outermost. */
const struct source_frame *cursor_source(struct cursor cursor);
struct cursor cursor_next(struct cursor cursor);

/* The first source frame from here that is no wrapper, or past the end. */
struct cursor cursor_skip_wrappers(struct cursor cursor);

/* The source frame that a stack is blamed on: the first that is no wrapper, outside any copy that the stack
 * is part of. If all are wrappers, it is the first outside the libraries, or else the innermost. */
struct cursor cursor_blamed(const struct stack_table *stack_table, uint32_t stack);

/* The frame that a stack is blamed on, or if that has no line, its nearest caller that has one. An offset in
 * a library says little where only one place is shown, as for the original of a copy. */
struct cursor cursor_blamed_line(const struct stack_table *stack_table, uint32_t stack);

/* The next caller that is another function and no wrapper. */
struct cursor cursor_caller(struct cursor cursor);

/* Loops with `site` at each of a window's sites, and `group` at the one that holds it. */
#define EACH_SITE(site, group, window) \
    EACH(part_, (window)->parts)       \
        EACH(group, (*part_)->groups)  \
            EACH(site, (*(group))->sites)
