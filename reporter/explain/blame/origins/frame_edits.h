/* What the diff has to do with one frame of a stack. */
#pragma once

#include "explain/blame/origins/edited_lines.h"

/* An edited function, type or constant that a frame's function names. */
struct mention {
    const struct edited_definition *edited;
    bool is_in_statement; /* the frame's own statement names it */
};

struct frame_edit {
    const struct source_file *file;    /* or NULL */
    const struct definition *function; /* NULL if the outline has none there, as where a macro defines it */
    struct token_range statement;
    int64_t line, head_line; /* the second is its number in head, or 0 if the diff changes it */
    bool function_is_edited, line_is_edited;
    struct rated_edit bare_line; /* the frame's line, if it is edited and lies in no known function */
    VECTOR(struct mention) mentions;
};

/* The result is cached in `edits`. */
const struct frame_edit *frame_edit_of(struct edits *edits, enum side side,
                                       const struct source_frame *source);
