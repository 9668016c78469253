/* Scores each edited line by its words, and by its distance from the line that allocates. */
#include "explain/blame/origins/edited_lines.h"

#include <stdlib.h>
#include <string.h>

/* What counts towards the choice of a line, against its distance in lines. */
enum {
    RELEASES = 8000,
    SHARES_A_WORD = 1000,
    WORDS_COUNTED = 3,
    SPEAKS_OF_SIZE = 700,
    ASSIGNS = 300,
    ON_HEAD_SIDE = 10
};

/* One side's version of an edited line. */
struct candidate {
    const struct source_file *version;
    int64_t line;
    int64_t place; /* where it stands in the definition's own version */
    struct token_range words;
};

typedef VECTOR(struct candidate) candidates;

static bool has_code(struct token_range words)
{
    for (const struct token *token = words.first; token < words.end; token++)
        if (token->kind != TOKEN_SYMBOL)
            return true;
    return false;
}

/* A line says nothing if it has no code, or only its indentation changed, or it is in a type but declares no
 * member. */
static void add_hunk(candidates *found, const struct source_file *file, const struct definition *definition,
                     const struct source_file *version, const struct hunk *hunk)
{
    const enum side own = file->changes->side, side = version->changes->side;
    for (int64_t line = hunk->first[side]; version->outline && line < hunk->first[side] + hunk->count[side];
         line++) {
        /* The other side's lines stand where the hunk starts. */
        const int64_t place = side == own ? line : hunk->first[own];
        const bool is_before = side != own && hunk->count[own] == 0 && place == definition->first->line;
        if (place < definition->first->line || place > definition->last->line || is_before ||
            (definition->kind == DEFINES_TYPE && !outline_find(version->outline, DEFINES_VALUE, line)))
            continue;
        const struct token_range words = outline_line(version->outline, line);
        if (has_code(words) && changed_file_map_line(version->changes, line) == 0)
            PUSH(*found, (struct candidate){version, line, place, words});
    }
}

static const candidates *candidates_in(struct edits *edits, const struct source_file *file,
                                       const struct definition *definition)
{
    void **slot = map_pair_slot(&edits->lines_by_definition, (uintptr_t)definition, 0);
    if (*slot)
        return *slot;
    candidates *found = *slot = NEW(candidates, 0);
    if (file->changes)
        EACH(hunk, file->changes->hunks) {
            add_hunk(found, file, definition, file, hunk);
            if (file->changes->other)
                add_hunk(found, file, definition, edits_version(edits, file->changes->other), hunk);
        }
    return found;
}

static bool contains_any(const struct token *token, const char *const *parts)
{
    char word[128];
    if (token->kind != TOKEN_WORD || token->length >= sizeof word)
        return false;
    *(char *)mempcpy(word, token->at, token->length) = '\0';
    while (*parts && !strcasestr(word, *parts))
        parts++;
    return *parts;
}

static bool releases(struct token_range words)
{
    static const char *const parts[] = {"free",   "delete", "release", "destroy", "dealloc", "unref",
                                        "decref", "drop",   "forget",  "leak",    "dispose", "clear",
                                        "clean",  "close",  "reset",   "erase",   NULL};
    for (const struct token *token = words.first; token < words.end; token++)
        if (contains_any(token, parts))
            return true;
    return false;
}

static bool is_keyword(const struct token *token)
{
    static const char *const keywords[] = {"if",   "else", "for",  "while",  "return", "const",  "struct",
                                           "void", "char", "int",  "size_t", "sizeof", "NULL",   "let",
                                           "mut",  "self", "this", "auto",   "std",    "static", "unsigned"};
    for (size_t i = 0; i < LENGTH(keywords); i++)
        if (token_is(token, keywords[i]))
            return true;
    return false;
}

static bool is_among(const struct token *token, struct token_range words)
{
    for (const struct token *other = words.first; other < words.end; other++)
        if (token_same(token, other))
            return true;
    return false;
}

/* Whether the word is followed by `=`, `+=` or the like, and not by `==`. */
static bool is_assigned(const struct token *token, struct token_range words)
{
    const struct token *next = token + 1;
    next += next < words.end && next->kind == TOKEN_SYMBOL && strchr("+-*/|", *next->at);
    return next < words.end && token_is(next, "=") && next->at[1] != '=';
}

static int64_t score_of(struct token_range words, struct token_range near, enum concern concern)
{
    static const char *const size_parts[] = {"alloc", "size", "capacity", "reserve",
                                             "clone", "copy", "dup",      NULL};
    int64_t shared = 0;
    bool speaks_of_size = false, assigns = false;
    for (const struct token *token = words.first; token < words.end; token++) {
        const bool is_shared = token->kind == TOKEN_WORD && !is_keyword(token) && is_among(token, near) &&
                               !is_among(token, (struct token_range){words.first, token});
        shared += is_shared && shared < WORDS_COUNTED;
        assigns |= is_shared && is_assigned(token, words);
        speaks_of_size |= !token_is(token, "size_t") && contains_any(token, size_parts);
    }
    if (concern == CONCERN_LIFETIMES)
        return shared * SHARES_A_WORD + (releases(words) ? RELEASES : 0);
    return shared * SHARES_A_WORD + (speaks_of_size ? SPEAKS_OF_SIZE : 0) + (assigns ? ASSIGNS : 0);
}

const struct edit *edited_line_in(struct edits *edits, const struct source_file *file,
                                  const struct definition *definition, int64_t near, enum concern concern)
{
    const struct token_range near_words = outline_line(file->outline, near);
    const struct candidate *best = NULL;
    int64_t best_score = 0;
    EACH(candidate, *candidates_in(edits, file, definition)) {
        const int64_t score = score_of(candidate->words, near_words, concern) +
                              (candidate->version->changes->side == HEAD ? ON_HEAD_SIDE : 0) -
                              labs(candidate->place - (near ? near : definition->first->line));
        if (!best || score > best_score) {
            best = candidate;
            best_score = score;
        }
    }
    const struct changed_line *line = best ? changed_file_line(best->version->changes, best->line) : NULL;
    if (!line)
        return NULL;
    void **slot = map_pair_slot(&edits->edits_by_line, (uintptr_t)line, 0);
    if (!*slot)
        *slot = NEW(struct edit, line->path, line->number, line->text, best->version->changes->side,
                    .name = edits_full_name(definition));
    return *slot;
}

bool edited_lines_release(struct edits *edits, const struct source_file *file,
                          const struct definition *definition)
{
    EACH(candidate, *candidates_in(edits, file, definition))
        if (releases(candidate->words))
            return true;
    return false;
}

static bool is_member(const struct token *token, struct token_range words)
{
    return token->kind == TOKEN_WORD && token > words.first &&
           (token + 1 == words.end || !token_is(token + 1, "(")) &&
           (token_is(token - 1, ".") ||
            (token_is(token - 1, ">") && token - 1 > words.first && token_is(token - 2, "-")));
}

static bool reaches_member(const candidates *all, const struct token *member)
{
    EACH(candidate, *all)
        for (const struct token *token = candidate->words.first; token < candidate->words.end; token++)
            if (token_same(token, member) && is_member(token, candidate->words))
                return true;
    return false;
}

unsigned edited_lines_share_members(struct edits *edits, const struct source_file *file,
                                    const struct definition *definition, struct token_range words)
{
    const candidates *all = candidates_in(edits, file, definition);
    unsigned count = 0;
    for (const struct token *token = words.first; token < words.end; token++)
        count += is_member(token, words) && !is_among(token, (struct token_range){words.first, token}) &&
                 reaches_member(all, token);
    return count;
}
