/* A lexer that knows only enough to tell code from comments and strings. */
#include "explain/source/tokens.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* The longest delimiter that a C++ raw string may have. */
enum { DELIMITER_LIMIT = 16 };

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

static const char *past(const char *at, const char *end)
{
    const char *found = strstr(at, end);
    return found ? found + strlen(end) : at + strlen(at);
}

/* In C an unclosed quote ends with its line, as it does in `#error don't`. */
static const char *past_quoted(const char *at, bool spans_lines)
{
    const char quote = *at++;
    for (; *at && *at != quote && (spans_lines || *at != '\n'); at++)
        at += *at == '\\' && at[1];
    return at + (*at == quote);
}

/* Past a raw string whose prefix is the word from `word` to `at`, or NULL if it is none. */
static const char *past_raw_string(const char *word, const char *at, bool is_rust)
{
    if (is_rust) {
        const size_t hashes = strspn(at, "#");
        if (at[-1] != 'r' || at - word > 2 || at[hashes] != '"')
            return NULL;
        return past(at + hashes + 1, text_format("\"%.*s", (int)hashes, at));
    }
    if (at[-1] != 'R' || at - word > 3 || *at != '"')
        return NULL;
    const size_t length = strcspn(at + 1, "(\n");
    return length <= DELIMITER_LIMIT ? past(at + 1 + length, text_format(")%.*s\"", (int)length, at + 1))
                                     : NULL;
}

static bool is_lifetime(const char *quote)
{
    const char *end = quote + 1;
    while (is_word_byte(*end))
        end++;
    return end > quote + 1 && *end != '\'';
}

/* Sets the token's kind, and returns its end. */
static const char *scan(struct token *token, bool is_rust)
{
    const char *at = token->at;
    token->kind = TOKEN_LITERAL;
    if (*at == '"' || (*at == '\'' && !(is_rust && is_lifetime(at))))
        return past_quoted(at, is_rust && *at == '"');
    if (!is_word_byte(*at)) {
        token->kind = TOKEN_SYMBOL;
        return at + 1;
    }
    const bool is_number = isdigit((unsigned char)*at);
    while (is_word_byte(*at) || (is_number && *at == '\'' && is_word_byte(at[1])))
        at++;
    const char *raw_end = past_raw_string(token->at, at, is_rust);
    if (!raw_end && !is_number)
        token->kind = TOKEN_WORD;
    return raw_end ? raw_end : at;
}

/* Past one comment, one escaped line end or one space; or `at` itself. */
static const char *past_blank(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return strchrnul(at, '\n');
    if (at[0] == '/' && at[1] == '*')
        return past(at + 2, "*/");
    if (at[0] == '\\' && at[1 + (at[1] == '\r')] == '\n')
        return strchr(at, '\n') + 1;
    return at + (isspace((unsigned char)*at) != 0);
}

tokens tokens_read(const char *text, bool is_rust)
{
    tokens found = {0};
    uint32_t line = 1;
    bool in_directive = false;
    for (const char *at = text, *end; *at; at = end) {
        in_directive &= *at != '\n';
        if ((end = past_blank(at)) == at) {
            const bool starts_directive = !is_rust && *at == '#' && !in_directive;
            in_directive |= starts_directive;
            struct token token = {at, .line = line, .in_directive = in_directive,
                                  .starts_directive = starts_directive};
            end = scan(&token, is_rust);
            token.length = (uint32_t)(end - at);
            PUSH(found, token);
        }
        for (; at < end; at++)
            line += *at == '\n';
    }
    return found;
}

bool token_is(const struct token *token, const char *text)
{
    return token->at[0] == text[0] && strlen(text) == token->length &&
           memcmp(token->at, text, token->length) == 0;
}

bool token_is_any(const struct token *token, const char *const *texts)
{
    while (*texts && !token_is(token, *texts))
        texts++;
    return *texts;
}

bool token_same(const struct token *a, const struct token *b)
{
    return a->length == b->length && memcmp(a->at, b->at, a->length) == 0;
}
