/* Splits C, C++ or Rust source into tokens, leaving out comments and white space. Takes any text. */
#pragma once

#include "base/memory.h"

struct token {
    const char *at; /* in the text, and not terminated */
    uint32_t length, line;
    enum { TOKEN_WORD, TOKEN_LITERAL, TOKEN_SYMBOL } kind; /* a symbol is one character */
    bool in_directive, starts_directive;                   /* of the preprocessor */
};

typedef VECTOR(struct token) tokens;

tokens tokens_read(const char *text, bool is_rust);

bool token_is(const struct token *token, const char *text);
bool token_is_any(const struct token *token, const char *const *texts);
#define TOKEN_IS_ANY(token, ...) token_is_any(token, (const char *const[]){__VA_ARGS__, NULL})
bool token_same(const struct token *a, const struct token *b);
