/* Reads a diff line by line, and keeps track of the line numbers on both sides. */
#include "load/diff.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The parser's position in one side's file. */
struct position {
    struct changed_file *file; /* NULL if the side has none */
    int64_t number, left;
    strings all_lines;
};

struct parser {
    struct position sides[SIDES];
    struct hunk open; /* the run of changes that is being read */
};

/* Git writes an awkward path in quotes, with C's escapes, and puts a tab after one that holds a space. */
static const char *unquote(char *text)
{
    static const char letters[] = "abtnvfr", meanings[] = "\a\b\t\n\v\f\r";
    if (*text != '"') {
        text[strcspn(text, "\t")] = '\0';
        return text;
    }
    char *to = text;
    for (const char *at = text + 1; *at && *at != '"'; to++) {
        const bool escaped = *at == '\\' && at[1];
        at += escaped;
        if (escaped && strspn(at, "01234567") >= 3) {
            *to = (char)((at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0'));
            at += 3;
        } else {
            const char *letter = escaped ? strchr(letters, *at) : NULL;
            *to = *(letter ? &meanings[letter - letters] : at);
            at++;
        }
    }
    *to = '\0';
    return text;
}

/* A path that comes a second time is ignored, so that each file's lines stay in order. */
static struct changed_file *new_file(struct hunks *hunks, enum side side, char *header, const char *folder)
{
    const char *name = unquote(header);
    if (!text_starts(name, "a/") && !text_starts(name, "b/"))
        return NULL;
    const char *path = text_utf8(text_format("%s%s", folder, name + 2));
    void **slot = map_slot(&hunks->files[side], path);
    if (*slot)
        return NULL;
    PUSH(hunks->paths[side], path);
    return *slot = NEW(struct changed_file, .path = path, .side = side);
}

/* Within a hunk, the nth line with some text pairs with the other side's nth line with that text. */
static void pair_reindented(struct changed_file *base, struct changed_file *head, const struct hunk *hunk)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    typedef VECTOR(struct changed_line *) line_list;
    struct map by_text = {0};
    for (int64_t back = 1; back <= hunk->count[BASE]; back++) {
        struct changed_line *line = &base->lines.at[base->lines.count - back];
        void **slot = map_slot(&by_text, line->text);
        *slot = *slot ? *slot : NEW(line_list, 0);
        PUSH(*(line_list *)*slot, line);
    }
    for (int64_t back = hunk->count[HEAD]; back > 0; back--) {
        struct changed_line *line = &head->lines.at[head->lines.count - back];
        line_list *unpaired = map_get(&by_text, line->text);
        if (unpaired && unpaired->count > 0) {
            struct changed_line *old = unpaired->at[--unpaired->count];
            old->partner = line->number;
            line->partner = old->number;
        }
    }
    arena_clear(&scratch);
}

static void close_hunk(struct parser *parser)
{
    struct changed_file *base = parser->sides[BASE].file, *head = parser->sides[HEAD].file;
    /* A damaged diff may name its file in the middle of a hunk. */
    if (base && head && parser->open.count[BASE] <= base->lines.count &&
        parser->open.count[HEAD] <= head->lines.count)
        pair_reindented(base, head, &parser->open);
    for (enum side side = 0; side < SIDES; side++)
        if (parser->sides[side].file && parser->open.count[BASE] + parser->open.count[HEAD] > 0)
            PUSH(parser->sides[side].file->hunks, parser->open);
    parser->open = (struct hunk){.first = {parser->sides[BASE].number, parser->sides[HEAD].number}};
}

static void close_files(struct parser *parser)
{
    close_hunk(parser);
    for (enum side side = 0; side < SIDES; side++) {
        const struct position *position = &parser->sides[side];
        if (position->file) {
            position->file->other = parser->sides[!side].file;
            if (position->number == (int64_t)position->all_lines.count + 1)
                position->file->text = text_join(&position->all_lines, "\n");
        }
        mem_free(position->all_lines.at);
    }
    *parser = (struct parser){0};
}

/* Reads `start[,count]`, and returns what follows it. An empty range is given by the line before it. */
static char *read_range(char *text, struct position *position)
{
    position->number = strtol(text, &text, 10) & INT32_MAX;
    position->left = *text == ',' ? strtol(text + 1, &text, 10) : 1;
    position->number += position->left == 0;
    return text;
}

static void add_line(struct position *position, const char *text)
{
    PUSH(position->all_lines, text);
    position->number++;
    position->left--;
}

static void add_changed_line(struct parser *parser, enum side side, char *text)
{
    struct position *position = &parser->sides[side];
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    if (position->file)
        PUSH(position->file->lines, (struct changed_line){position->file->path, position->number,
                                                          .text = text + strspn(text, " \t")});
    parser->open.count[side]++;
    add_line(position, text);
}

void hunks_add(struct hunks *hunks, const char *diff, const char *folder)
{
    struct parser parser = {0};
    struct position *old = &parser.sides[BASE], *new = &parser.sides[HEAD];
    char *rest = text_copy(diff);
    for (char *line; (line = strsep(&rest, "\n"));) {
        /* The hunk's line counts tell content from headers, since the removed line "-- x" reads "--- x". */
        if (line[0] == '-' && old->left > 0) {
            add_changed_line(&parser, BASE, line + 1);
        } else if (line[0] == '+' && new->left > 0) {
            add_changed_line(&parser, HEAD, line + 1);
        } else if ((line[0] == ' ' || !line[0]) && old->left > 0 && new->left > 0) {
            add_line(old, line + (line[0] == ' '));
            add_line(new, line + (line[0] == ' '));
            close_hunk(&parser);
        } else if (text_starts(line, "--- ")) {
            close_files(&parser);
            old->file = new_file(hunks, BASE, line + 4, folder);
        } else if (text_starts(line, "+++ ") && !new->file) {
            new->file = new_file(hunks, HEAD, line + 4, folder);
        } else if (text_starts(line, "@@ -")) {
            line = read_range(line + 4, old);
            if (text_starts(line, " +"))
                read_range(line + 2, new);
            close_hunk(&parser);
        }
    }
    close_files(&parser);
}
