#include "read/hunks.h"

#include "base/files.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct changed_file {
    const char *path;
    VECTOR(struct changed_line) lines;
};

/* Where one side of a hunk has got to. */
struct cursor {
    struct changed_file *file;
    int64_t number, left;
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

static struct changed_file *file_named(struct map *files, char *header, const char *folder)
{
    const char *name = unquote(header);
    if (!text_starts(name, "a/") && !text_starts(name, "b/"))
        return NULL;
    const char *path = text_utf8(text_format("%s%s", folder, name + 2));
    void **slot = map_slot(files, path);
    if (!*slot)
        *slot = NEW(struct changed_file, .path = path);
    return *slot;
}

/* Reads `start[,count]`, and returns what follows it. */
static char *read_range(char *text, struct cursor *cursor)
{
    cursor->number = strtol(text, &text, 10) & INT32_MAX;
    cursor->left = *text == ',' ? strtol(text + 1, &text, 10) : 1;
    return text;
}

static void add_line(struct cursor *cursor, char *text)
{
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    if (cursor->file)
        PUSH(cursor->file->lines,
             (struct changed_line){cursor->file->path, cursor->number, text + strspn(text, " \t")});
    cursor->number++;
    cursor->left--;
}

void hunks_add(struct hunks *hunks, const char *diff, const char *folder)
{
    struct cursor old = {0}, new = {0};
    char *rest = text_copy(diff);
    for (char *line; (line = strsep(&rest, "\n"));) {
        /* The counts decide, since a removed line can itself start with "-- ". */
        if (line[0] == '-' && old.left > 0) {
            add_line(&old, line + 1);
        } else if (line[0] == '+' && new.left > 0) {
            add_line(&new, line + 1);
        } else if (line[0] == ' ' && old.left > 0 && new.left > 0) {
            old.number++, new.number++, old.left--, new.left--;
        } else if (text_starts(line, "--- ")) {
            old.file = file_named(&hunks->files[BASE], line + 4, folder);
        } else if (text_starts(line, "+++ ")) {
            new.file = file_named(&hunks->files[HEAD], line + 4, folder);
        } else if (text_starts(line, "@@ -")) {
            line = read_range(line + 4, &old);
            if (text_starts(line, " +"))
                read_range(line + 2, &new);
        }
    }
}

static int by_number(const void *a, const void *b)
{
    return ORDER(((const struct changed_line *)a)->number, ((const struct changed_line *)b)->number);
}

const struct changed_line *hunks_find(const struct hunks *hunks, enum side side, const char *file,
                                      int64_t line)
{
    if (!hunks || !file)
        return NULL;
    const char *inside = path_under(file, hunks->root);
    const struct changed_file *found = map_get(&hunks->files[side], inside ? inside : file);
    for (const char *slash = file; !found && !inside && (slash = strchr(slash, '/'));)
        found = map_get(&hunks->files[side], ++slash);
    if (!found || found->lines.count == 0)
        return NULL;
    return bsearch(&(struct changed_line){.number = line}, found->lines.at, found->lines.count,
                   sizeof *found->lines.at, by_number);
}
