/* An edited line bears on an allocation through control flow (it decides whether the call runs) or through
 * data (it uses the same names). Words such as `free` and `reserve` count where they fit the symptom. */
#include "explain/blame/origins/edited_lines.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The first four are alternatives, of which the highest counts. One of the rest may be added to it. */
enum relevance {
    IS_THE_CALL = RELEVANCE_OF_THE_CALL,
    CONTROLS_THE_CALL = 40,
    RETURNS_EARLY = 32,
    MOST_FOR_NAMES = 30,

    RELEASES = 80,    /* for a lifetime; half as much for a `return`, which may skip a release */
    RESERVES = 70,    /* for growth; half as much if the line shares no name with the stack */
    SETS_A_SIZE = 20, /* for sizes; otherwise half as much */
};

/* A name that two lines share counts for more the longer it is, since long names are rare. */
enum { FOR_EACH_LETTER = 2, MOST_FOR_A_NAME = 20, ASSIGNED_NAME = 8 };

/* Of a definition with more edited lines, only this many around the call are rated, to keep the time linear.
 */
enum { LINES_RATED = 256 };

/* One side's version of an edited line. */
struct edited_line {
    struct edit edit;
    const struct hunk *hunk;
    int64_t place; /* where it stands in the definition's own version */
    struct token_range words;
    struct token_range controlled; /* the statement or block that it is the condition of, or nothing */
    bool is_moved;                 /* the other side has the same text among the definition's edited lines */
    bool is_own;                   /* it is in the definition's own version */
    bool releases, reserves, names_size;
};

typedef VECTOR(struct edited_line) edited_lines;

/* Whether the word is followed by `=`, `+=` or the like, and not by `==`. */
static bool is_assigned(const struct token *word, struct token_range words)
{
    const struct token *next = word + 1;
    next += next < words.end && next->kind == TOKEN_SYMBOL && strchr("+-*/|", *next->at);
    return next < words.end && token_is(next, "=") && next->at[1] != '=';
}

/* Whether an identifier has one of the parts in it, as `list_free` has "free". With `only_actions`, it must
 * be called or assigned. */
static bool has_part(struct token_range words, bool only_actions, const char *const *parts)
{
    for (const struct token *token = words.first; token < words.end; token++) {
        if (token->kind != TOKEN_WORD || token_is(token, "size_t") ||
            (only_actions && !is_assigned(token, words) &&
             (token + 1 == words.end || !token_is(token + 1, "("))))
            continue;
        for (const char *const *part = parts; *part; part++)
            for (size_t length = strlen(*part), at = 0; at + length <= token->length; at++)
                if (strncasecmp(token->at + at, *part, length) == 0)
                    return true;
    }
    return false;
}

#define PARTS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool has_exit(struct token_range words)
{
    for (const struct token *token = words.first; token < words.end; token++)
        if (TOKEN_IS_ANY(token, "return", "continue", "break", "goto", "throw"))
            return true;
    return false;
}

/* From the `if` or the loop that a line is part of, to the end of its body. */
static struct token_range controlled_by(const struct outline *outline, int64_t line)
{
    const struct token_range statement = outline_statement(outline, line);
    const struct token *first = statement.first, *end = outline->tokens.at + outline->tokens.count;
    while (first < statement.end &&
           !TOKEN_IS_ANY(first, "if", "else", "for", "while", "loop", "switch", "match"))
        first++;
    if (first == statement.end || first->in_directive || first->line > line)
        return (struct token_range){0};
    const struct token *last = first;
    for (int depth = 0; last + 1 < end; last++) {
        depth += TOKEN_IS_ANY(last, "(", "{") - TOKEN_IS_ANY(last, ")", "}");
        if (depth <= 0 && TOKEN_IS_ANY(last, ";", "}"))
            break;
    }
    return (struct token_range){first, last + 1};
}

static bool has_code(struct token_range words)
{
    for (const struct token *token = words.first; token < words.end; token++)
        if (token->kind != TOKEN_SYMBOL)
            return true;
    return false;
}

static struct edited_line line_of(const struct source_file *version, const struct changed_line *line,
                                  const struct definition *definition, const struct hunk *hunk, int64_t place)
{
    const struct token_range words = outline_line(version->outline, line->number);
    return (struct edited_line){
        {line->path, line->number, line->text, version->changes->side, .name = edits_full_name(definition)},
        hunk,
        place,
        words,
        controlled_by(version->outline, line->number),
        .releases =
            has_part(words, false,
                     PARTS("free", "delete", "release", "destroy", "dealloc", "unref", "decref", "drop",
                           "forget", "leak", "dispose", "clear", "clean", "close", "reset", "erase")),
        .reserves =
            definition->kind == DEFINES_FUNCTION &&
            has_part(words, true,
                     PARTS("reserve", "capacity", "prealloc", "presize", "resize", "shrink", "clear")),
        .names_size =
            definition->kind == DEFINES_VALUE ||
            has_part(words, false, PARTS("alloc", "size", "cap", "reserve", "clone", "copy", "dup", "move"))};
}

/* Adds one version's lines of a hunk. In a type of several lines, only those that declare a member count. */
static void add_hunk(edited_lines *lines, const struct source_file *file, const struct definition *definition,
                     const struct source_file *version, const struct hunk *hunk)
{
    const enum side own = file->changes->side, side = version->changes->side;
    int64_t first = hunk->first[side], last = first + hunk->count[side] - 1;
    /* The other side's lines stand where the hunk starts. */
    if (side == own) {
        first = MAX(first, definition->first->line);
        last = MIN(last, definition->last->line);
    } else if (hunk->first[own] < definition->first->line + (hunk->count[own] == 0)) {
        return;
    }
    for (int64_t number = first; version->outline && number <= last; number++) {
        const int64_t place = side == own ? number : hunk->first[own];
        if (definition->kind == DEFINES_TYPE && definition->first->line < definition->last->line &&
            !outline_find(version->outline, DEFINES_VALUE, number))
            continue;
        const struct changed_line *line = changed_file_line(version->changes, number);
        if (line && has_code(outline_line(version->outline, number))) {
            PUSH(*lines, line_of(version, line, definition, hunk, place));
            lines->at[lines->count - 1].is_own = side == own;
        }
    }
}

static void mark_moved(const edited_lines *lines)
{
    struct map texts[SIDES] = {0};
    EACH(line, *lines)
        *map_slot(&texts[line->edit.side], line->edit.text) = line;
    EACH(line, *lines)
        line->is_moved = map_get(&texts[!line->edit.side], line->edit.text);
    map_free(&texts[BASE]);
    map_free(&texts[HEAD]);
}

/* At one place, the definition's own line comes before the other side's. */
static int by_place(const void *left, const void *right)
{
    const struct edited_line *a = left, *b = right;
    return a->place != b->place     ? ORDER(a->place, b->place)
           : a->is_own != b->is_own ? ORDER(b->is_own, a->is_own)
                                    : ORDER(a->edit.line, b->edit.line);
}

static const edited_lines *lines_in(struct edits *edits, const struct source_file *file,
                                    const struct definition *definition)
{
    void **slot = map_pair_slot(&edits->lines_by_definition, (uintptr_t)definition, 0);
    if (*slot)
        return *slot;
    edited_lines *lines = *slot = NEW(edited_lines, 0);
    const struct changed_file *changes = file->changes;
    for (const struct hunk *hunk = changes ? changed_file_hunk_from(changes, definition->first->line) : NULL;
         hunk && hunk < changes->hunks.at + changes->hunks.count &&
         hunk->first[changes->side] <= definition->last->line;
         hunk++) {
        add_hunk(lines, file, definition, file, hunk);
        if (changes->other)
            add_hunk(lines, file, definition, edits_version(edits, changes->other), hunk);
    }
    mark_moved(lines);
    if (lines->count > LINES_RATED)
        SORT(*lines, by_place);
    return lines;
}

static edited_lines lines_near(const edited_lines *all, int64_t place)
{
    if (all->count <= LINES_RATED)
        return *all;
    size_t low = LINES_RATED / 2, high = all->count - LINES_RATED / 2;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (all->at[middle].place < place)
            low = middle + 1;
        else
            high = middle;
    }
    return (edited_lines){all->at + low - LINES_RATED / 2, LINES_RATED, 0};
}

static bool is_name(const struct token *token)
{
    return token->kind == TOKEN_WORD &&
           !TOKEN_IS_ANY(token, "if", "else", "for", "while", "return", "const", "struct", "void", "char",
                         "int", "size_t", "sizeof", "NULL", "let", "mut", "self", "this", "auto", "std",
                         "static", "unsigned");
}

/* Whether `whole` has the tokens of `part` in a row. */
static bool contains(struct token_range whole, struct token_range part)
{
    const ptrdiff_t length = part.end - part.first;
    for (const struct token *start = whole.first; length > 0 && whole.end - start >= length; start++) {
        ptrdiff_t same = 0;
        while (same < length && token_same(start + same, part.first + same))
            same++;
        if (same == length)
            return true;
    }
    return false;
}

/* Whether the word follows `.` or `->`, or is spelt as C++ members often are: `m_size` or `size_`. */
static bool is_member(const struct token *word, struct token_range words)
{
    return word->at[word->length - 1] == '_' || strncmp(word->at, "m_", 2) == 0 ||
           (word > words.first &&
            (token_is(word - 1, ".") || (token_is(word - 1, ">") && word[-1].at + 1 == word->at)));
}

static int shared_names(struct token_range words, const struct stack_clues *clues)
{
    int sum = 0, member = 0;
    for (const struct token *token = words.first; token < words.end; token++) {
        const struct token_range word = {token, token + 1};
        if (!is_name(token) || contains((struct token_range){words.first, token}, word))
            continue;
        const int weight = token->length < MOST_FOR_A_NAME / FOR_EACH_LETTER
                               ? (int)token->length * FOR_EACH_LETTER
                               : MOST_FOR_A_NAME;
        if (contains(clues->call, word) || contains(clues->allocation, word))
            sum += weight + (is_assigned(token, words) ? ASSIGNED_NAME : 0);
        else if (is_member(token, words) && contains(clues->allocator, word))
            member = weight / 2 > member ? weight / 2 : member;
    }
    return sum + member < MOST_FOR_NAMES ? sum + member : MOST_FOR_NAMES;
}

static int control_over(const struct edited_line *line, const struct stack_clues *clues)
{
    if (clues->line == 0)
        return 0;
    if (clues->call.first <= line->words.first && line->words.end <= clues->call.end)
        return IS_THE_CALL;
    if (contains(line->controlled, clues->call))
        return CONTROLS_THE_CALL;
    return line->place <= clues->line && has_exit(line->controlled.first ? line->controlled : line->words)
               ? RETURNS_EARLY
               : 0;
}

static int relevance_of(const struct edited_line *line, const struct stack_clues *clues)
{
    const int names = shared_names(line->words, clues), control = control_over(line, clues);
    /* A condition decides how often something runs, and not how large it is. */
    if (clues->symptom == SYMPTOM_SIZES && (line->controlled.first || control > 0) && control != IS_THE_CALL)
        return 0;
    int relevance = (names > control ? names : control) / (line->is_moved ? 2 : 1);
    if (clues->symptom == SYMPTOM_LIFETIMES)
        return relevance + (line->releases          ? RELEASES
                            : has_exit(line->words) ? RELEASES / 2
                                                    : 0) /
                               (line->is_moved ? 2 : 1);
    if (clues->symptom == SYMPTOM_GROWTH && line->reserves && !line->is_moved)
        return relevance + (names > 0 ? RESERVES : RESERVES / 2);
    return relevance + (line->names_size && control < CONTROLS_THE_CALL
                            ? SETS_A_SIZE / (clues->symptom == SYMPTOM_SIZES ? 1 : 2)
                            : 0);
}

/* Of two lines that are as relevant, the better is head's, and then the nearer to the call. */
static bool wins_tie(const struct edited_line *line, const struct edited_line *best, int64_t call)
{
    return line->edit.side != best->edit.side ? line->edit.side == HEAD
                                              : labs(line->place - call) < labs(best->place - call);
}

/* The line of head that a line of base was changed into, if one starts and ends with most of its tokens. */
static const struct edited_line *replacement_of(const edited_lines *lines, const struct edited_line *old)
{
    const ptrdiff_t length = old->words.end - old->words.first;
    EACH(line, *lines) {
        const struct token *first = line->words.first, *last = line->words.end - 1;
        ptrdiff_t start = 0, end = 0;
        while (start < length && first + start <= last && token_same(old->words.first + start, first + start))
            start++;
        while (start + end < length && first + start <= last - end &&
               token_same(old->words.end - 1 - end, last - end))
            end++;
        if (line->edit.side == HEAD && !line->is_moved && line->hunk == old->hunk && start > 0 &&
            3 * (start + end) >= 2 * length)
            return line;
    }
    return old;
}

struct rated_edit edited_lines_best(struct edits *edits, const struct source_file *file,
                                    const struct definition *definition, const struct stack_clues *clues)
{
    const struct edited_line *best = NULL;
    int highest = 0;
    const edited_lines lines = lines_near(lines_in(edits, file, definition), clues->line);
    EACH(line, lines) {
        /* A line that moved is shown where head has it, and never as removed. */
        if (line->is_moved && line->edit.side == BASE)
            continue;
        const int relevance = relevance_of(line, clues);
        if (!best || relevance > highest || (relevance == highest && wins_tie(line, best, clues->line))) {
            best = line;
            highest = relevance;
        }
    }
    if (best && best->edit.side == BASE)
        best = replacement_of(&lines, best);
    return (struct rated_edit){best ? &best->edit : NULL, highest};
}

bool edited_lines_include(struct edits *edits, const struct source_file *file,
                          const struct definition *definition, int64_t number)
{
    const edited_lines lines = lines_near(lines_in(edits, file, definition), number);
    EACH(line, lines)
        if (line->is_own && line->edit.line == number)
            return !line->is_moved;
    return false;
}
