/* Rates how likely each edited line of a definition is to have changed what one stack allocates. */
#pragma once

#include "explain/blame/edits.h"

/* What has changed at the line that allocates. */
enum symptom {
    SYMPTOM_SIZES,     /* how large its blocks are, but not how many */
    SYMPTOM_COUNTS,    /* how many blocks it allocates */
    SYMPTOM_GROWTH,    /* the same, and it enlarges a container */
    SYMPTOM_LIFETIMES, /* only when its blocks are freed */
};

/* What is known of the stack. A zeroed one asks for the line that has most to do with sizes. */
struct stack_clues {
    enum symptom symptom;
    struct token_range call;       /* the statement in the stack that leads to the definition */
    int64_t line;                  /* that statement's line if it is in the definition itself, or else 0 */
    struct token_range allocation; /* the statement that allocates */
    struct token_range allocator;  /* the function that holds it */
};

enum { RELEVANCE_OF_THE_CALL = 55 };

struct rated_edit {
    const struct edit *edit; /* or NULL if no line of code is edited */
    int relevance;           /* on the scale of the scores in suspects.c */
};

/* The most relevant edited line of a definition, which may be one that only the other side has. */
struct rated_edit edited_lines_best(struct edits *edits, const struct source_file *file,
                                    const struct definition *definition, const struct stack_clues *clues);

/* Whether the diff changes the code on a line of the definition, and does not merely move or indent it. */
bool edited_lines_include(struct edits *edits, const struct source_file *file,
                          const struct definition *definition, int64_t line);
