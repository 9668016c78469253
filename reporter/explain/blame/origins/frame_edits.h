/* What the diff has to do with one frame of a stack. */
#pragma once

#include "explain/blame/origins/edited_lines.h"

enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_WEAK,  /* the function is edited elsewhere, or uses a changed constant elsewhere */
    EVIDENCE_STRONG /* the line itself is edited, or names something that is */
};

struct frame_edit {
    const struct source_file *file;    /* or NULL */
    const struct definition *function; /* or NULL */
    enum edit_state state;             /* of the function */
    bool line_is_edited;
    int64_t head_line;                           /* the line's number in head, or 0 if it is edited */
    const struct edited_definition *declaration; /* a changed type, constant or macro that it uses; or NULL */
    const struct edited_definition *callee;      /* the one edited function that it names, or NULL */
    enum evidence evidence;
};

/* Worked out once for each frame. */
const struct frame_edit *frame_edit_of(struct edits *edits, enum side side,
                                       const struct source_frame *source);

/* The text of the frame's function, which is empty if it is not known. */
struct token_range frame_edit_body(const struct frame_edit *frame);

/* Whether the frame's function has that word in its text. */
bool frame_edit_mentions(const struct frame_edit *frame, const char *word);

/* Whether an edited line of the frame's function frees something. */
bool frame_edit_releases(struct edits *edits, const struct frame_edit *frame);

/* Sets the origin's mark and edit from the first frame of its chain, and its declaration if it has
 * none. */
void frame_edit_mark(struct edits *edits, struct origin *origin);
