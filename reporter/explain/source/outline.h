/* The functions, types and constants that a C, C++ or Rust file defines, found from its brackets and
 * keywords. Nothing is preprocessed, so the outline is a heuristic. */
#pragma once

#include "base/map.h"
#include "explain/source/tokens.h"

/* A value is a macro, a constant, a variable or a data member. */
enum definition_kind { DEFINES_FUNCTION, DEFINES_TYPE, DEFINES_VALUE };

struct definition {
    enum definition_kind kind;
    const char *name;
    const char *space; /* the namespaces or modules around it in its file, as in "outer::inner::" */
    const char *scope; /* the type or `impl` that it is written in, or "" */
    const struct token *first, *last; /* a function includes the lambdas and functions in it */
    uint32_t hash;                    /* of its scope and tokens; for a type, of its data members' only */
    bool is_from_macro;               /* a macro declares the function, so no code calls it by this name */
};

struct outline {
    tokens tokens;
    VECTOR(struct definition) definitions;
    struct map by_line; /* the first definition that holds it, by its kind and a line */
};

/* NULL unless the path is that of a C, C++ or Rust file. The outline points into `text`, which may be NULL.
 */
const struct outline *outline_read(const char *path, const char *text);

/* The first definition of that kind that holds the line, or NULL. `outline` may be NULL. */
const struct definition *outline_find(const struct outline *outline, enum definition_kind kind, int64_t line);

struct token_range {
    const struct token *first, *end;
};

/* The tokens that start on a line. */
struct token_range outline_line(const struct outline *outline, int64_t line);

/* The same, with the rest of the statements that the line is part of, up to a few lines either way. */
struct token_range outline_statement(const struct outline *outline, int64_t line);

/* All of a definition's tokens. The range is empty for NULL. */
struct token_range definition_tokens(const struct definition *definition);
