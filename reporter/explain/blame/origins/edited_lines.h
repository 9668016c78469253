/* Chooses, among the edited lines of one definition, the one that a reviewer should read first. */
#pragma once

#include "explain/blame/edits.h"

/* What kind of change the line is to explain. */
enum concern {
    CONCERN_REQUESTS,  /* how often and how much is allocated */
    CONCERN_LIFETIMES, /* only when it is freed */
};

static inline enum concern concern_of(struct change change)
{
    return change.allocs == 0 && change.bytes == 0 ? CONCERN_LIFETIMES : CONCERN_REQUESTS;
}

/* The edited line of a definition that bears most on line `near`, which may be 0; or NULL if it has none. It
 * may be a line that only the other side has. The same line is always the same pointer. */
const struct edit *edited_line_in(struct edits *edits, const struct source_file *file,
                                  const struct definition *definition, int64_t near, enum concern concern);

/* Whether an edited line of the definition calls something that is named as if it freed. */
bool edited_lines_release(struct edits *edits, const struct source_file *file,
                          const struct definition *definition);

/* How many of the members that `words` reach through `.` or `->` an edited line of the definition reaches
 * too. */
unsigned edited_lines_share_members(struct edits *edits, const struct source_file *file,
                                    const struct definition *definition, struct token_range words);
