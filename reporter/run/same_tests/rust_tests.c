/* Finds items by their attributes and brackets, in the file and in its modules, traits and impl blocks. */
#include "run/same_tests/rust_tests.h"

#include "base/text.h"
#include "explain/source/tokens.h"
#include "run/same_tests/test_names.h"

#include <string.h>

enum { NESTING_LIMIT = 64 };

/* A test item, or the closing brace of a block that may hold some. */
struct item {
    const char *block; /* the headers of the blocks around it, as in "mod a{impl B{"; "" at the top */
    const struct token *first, *last;
    const char *code; /* its tokens on one line; NULL for a closing brace */
    bool is_shared;   /* the other side has the same item */
};

typedef VECTOR(struct item) items;

static bool is_one_of(const struct token *token, const char *symbols)
{
    return token->kind == TOKEN_SYMBOL && strchr(symbols, *token->at);
}

/* Returns the token after this one, or after the whole group if this is an opening bracket. */
static const struct token *skip(const struct token *token, const struct token *end)
{
    ptrdiff_t depth = 0;
    do
        depth += is_one_of(token, "([{") - is_one_of(token, ")]}");
    while (++token < end && depth > 0);
    return token;
}

/* Joins tokens. A space stays only where one is needed, so that formatting makes no difference. */
static const char *one_line(const struct token *first, const struct token *end, bool keeps_gaps)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (const struct token *token = first; token < end; token++) {
        const bool has_gap = token > first && token[-1].at + token[-1].length < token->at;
        fprintf(out, "%s%.*s", has_gap || !keeps_gaps ? " " : "", (int)token->length, token->at);
    }
    return writer_close(&writer);
}

/* Whether an attribute's contents are cfg(test), cfg(all(test, ...)), or a name like test or tokio::test. */
static bool is_test_attribute(const struct token *token, const struct token *end)
{
    if (!token_is(token, "cfg")) {
        for (; token < end && (token->kind == TOKEN_WORD || token_is(token, ":")); token++)
            if (name_suggests_tests(text_copy_part(token->at, token->length)))
                return true;
        return false;
    }
    while (token < end && !token_is(token, "test"))
        token = token_is(token, "cfg") || token_is(token, "all") ? token + 2 : skip(token, end);
    return token < end;
}

/* Moves past an item's attributes. Returns whether one of them makes it a test item. */
static bool read_attributes(const struct token **token, const struct token *end)
{
    bool is_test = false;
    while (*token + 2 < end && token_is(*token, "#") && token_is(*token + 1, "[")) {
        const struct token *after = skip(*token + 1, end);
        is_test |= is_test_attribute(*token + 2, after);
        *token = after;
    }
    return is_test;
}

static void find_items(const struct token *token, const struct token *end, const char *block, size_t nesting,
                       items *found)
{
    while (token < end) {
        if (token + 2 < end && token_is(token, "#") && token_is(token + 1, "!")) {
            token = skip(token + 2, end);
            continue;
        }
        const struct token *first = token;
        const bool is_test = read_attributes(&token, end);
        const struct token *header = token;
        bool is_function = false, holds_items = false;
        for (; token < end && !is_one_of(token, ";{"); token = skip(token, end)) {
            is_function |= token_is(token, "fn");
            holds_items |= token_is(token, "mod") || token_is(token, "impl") || token_is(token, "trait");
        }
        if (token == end)
            return;
        const struct token *body = token;
        token = skip(body, end);
        const struct token *brace = token - 1;
        /* As in `use a::{b, c};` and `const P: Point = Point { x: 1 };`. */
        token += brace > body && token < end && token_is(token, ";");
        if (is_test) {
            PUSH(*found, (struct item){block, first, token - 1, one_line(first, token, false), false});
        } else if (holds_items && !is_function && brace > body && nesting < NESTING_LIMIT) {
            const char *inner = text_format("%s%s", block, one_line(header, body + 1, false));
            find_items(body + 1, brace, inner, nesting + 1, found);
            PUSH(*found, (struct item){inner, brace, brace, NULL, false});
        }
    }
}

static items items_of(const char *text)
{
    const tokens all = tokens_read(text, true);
    items found = {0};
    if (all.count > 0)
        find_items(all.at, all.at + all.count, "", 0, &found);
    return found;
}

/* Marks the items that both sides have, and returns whether there are any others. */
static bool mark_shared(const items *base, const items *head)
{
    EACH(old, *base)
        EACH(new, *head)
            if (old->code && !old->is_shared && !new->is_shared && text_same(old->block, new->block) &&
                text_same(old->code, new->code))
                old->is_shared = new->is_shared = true;
    bool differs = false;
    EACH(item, *base)
        differs |= item->code && !item->is_shared;
    EACH(item, *head)
        differs |= item->code && !item->is_shared;
    return differs;
}

/* Where an item starts, with the doc comments above it, which must not be left without it. */
static const char *start_of(const struct item *item, const char *text)
{
    const char *start = item->first->at;
    for (const char *at = start; at > text; at--) {
        const char *newline = memrchr(text, '\n', (size_t)(at - text)), *line = newline ? newline + 1 : text;
        const char *words = line + strspn(line, " \t");
        if (words != item->first->at && !text_starts(words, "///"))
            break;
        start = words;
        if ((at = line) == text)
            break;
    }
    return start;
}

static const char *end_of(const struct item *item)
{
    return item->last->at + item->last->length;
}

/* Writes base's items of one block. Inside a block they share the line of its closing brace. */
static void write_restored(FILE *out, const items *base, const char *block)
{
    EACH(item, *base) {
        if (!item->code || item->is_shared || !text_same(item->block, block))
            continue;
        if (*block)
            fprintf(out, "%s ", one_line(item->first, item->last + 1, true));
        else
            fprintf(out, "%.*s\n", (int)(end_of(item) - item->first->at), item->first->at);
        item->is_shared = true;
    }
}

const char *rust_tests_restore(const char *base, const char *head)
{
    const items old = items_of(base), new = items_of(head);
    if (!mark_shared(&old, &new))
        return NULL;
    struct writer writer;
    FILE *out = writer_open(&writer);
    const char *rest = head;
    EACH(item, new) {
        if (item->is_shared)
            continue;
        const char *start = item->code ? start_of(item, rest) : item->first->at;
        fwrite(rest, 1, (size_t)(start - rest), out);
        rest = item->code ? end_of(item) : start;
        if (!item->code)
            write_restored(out, &old, item->block);
        else if (rest[strspn(rest, " \t\r\n")])
            for (; start < rest; start++)
                fputs(*start == '\n' ? "\n" : "", out);
        else
            rest = "";
    }
    fprintf(out, "%s%s", rest, !*rest || text_ends(rest, "\n") ? "" : "\n");
    write_restored(out, &old, "");
    return writer_close(&writer);
}

bool rust_tests_declare_module(const char *text, const char *name)
{
    const items all = items_of(text);
    EACH(item, all)
        if (item->code && !*item->block && text_ends(item->code, text_format(" mod %s ;", name)))
            return true;
    return false;
}
