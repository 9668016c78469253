/* What a diff does to the functions, types and constants of the source. Edits to comments and white space do
 * not count, and neither does a definition that only moved. */
#pragma once

#include "explain/source/outline.h"
#include "model/explanation.h"
#include "model/hunks.h"

enum edit_state {
    UNEDITED,
    EDITED,
    ONE_SIDED /* the other side defines nothing of that name */
};

/* One side's version of a source file. */
struct source_file {
    const char *text;                   /* or NULL if it cannot be read */
    const struct outline *outline;      /* or NULL */
    const struct changed_file *changes; /* or NULL if the diff leaves it alone */
};

/* A definition that the diff edits or removes, and that other code can name. */
struct edited_definition {
    const struct definition *definition; /* head's, unless it was removed */
    const struct source_file *file;
    const struct edited_definition *next; /* another with the same name, such as an overload; or NULL */
};

struct edits {
    const struct hunks *hunks;
    struct map files[SIDES];                 /* by path */
    struct map hashes[SIDES], names[SIDES];  /* of the definitions in the changed files */
    VECTOR(struct edited_definition) edited; /* see edits_list_definitions */
    struct map edited_by_name;
    struct map lines_by_definition;          /* a cache for origins/edited_lines.c */
    struct map frames, mentions_by_function; /* caches for origins/frame_edits.c */
    struct map changes_data;                 /* a cache for explain/edited_tests.c */
};

/* Outlines the changed files. Returns NULL if `hunks` is NULL. */
struct edits *edits_new(const struct hunks *hunks);

/* Fills in `edited`, leaving out what was not compiled into the programs that `head` ran. */
void edits_list_definitions(struct edits *edits, const struct run *head);

/* The file that debug information names. Only one that lies in the repository is read. */
const struct source_file *edits_file(struct edits *edits, enum side side, const char *path);

/* The first edited definition that a word names, or NULL. */
const struct edited_definition *edits_named(const struct edits *edits, const struct token *token);

enum edit_state edits_state(struct edits *edits, const struct source_file *file,
                            const struct definition *definition);

/* One side's version of a file that the diff touches. */
const struct source_file *edits_version(struct edits *edits, const struct changed_file *changes);

/* The definition's name, after that of the type that it is written in. */
const char *edits_full_name(const struct definition *definition);

/* Whether the diff edits the function that holds a line, or adds or removes it. */
bool edits_touch_function(struct edits *edits, enum side side, const char *file, int64_t line);
