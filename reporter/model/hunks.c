/* Looks up the files and lines of a diff. */
#include "model/hunks.h"

#include "base/files.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

const struct changed_file *hunks_file(const struct hunks *hunks, enum side side, const char *file)
{
    if (!hunks || !file)
        return NULL;
    const char *inside = path_under(file, hunks->root);
    const struct changed_file *found = map_get(&hunks->files[side], inside ? inside : file);
    for (const char *slash = file; !found && !inside && (slash = strchr(slash, '/'));)
        found = map_get(&hunks->files[side], ++slash);
    return found;
}

static int by_number(const void *a, const void *b)
{
    return ORDER(((const struct changed_line *)a)->number, ((const struct changed_line *)b)->number);
}

const struct changed_line *changed_file_line(const struct changed_file *file, int64_t line)
{
    if (!file || file->lines.count == 0)
        return NULL;
    return bsearch(&(struct changed_line){.number = line}, file->lines.at, file->lines.count,
                   sizeof *file->lines.at, by_number);
}

static bool has_text(const struct changed_file *file, int64_t line, const char *text)
{
    const struct changed_line *found = changed_file_line(file, line);
    return found && text_same(found->text, text);
}

/* Within a hunk, the nth line with some text pairs with the other side's nth line with that text. */
static int64_t reindented_partner(const struct changed_file *file, const struct hunk *hunk, int64_t line)
{
    const struct changed_line *own = changed_file_line(file, line);
    const enum side other = (enum side) !file->side;
    size_t earlier = 0;
    for (int64_t at = hunk->first[file->side]; own && at < line; at++)
        earlier += has_text(file, at, own->text);
    for (int64_t at = hunk->first[other]; own && at < hunk->first[other] + hunk->count[other]; at++)
        if (has_text(file->other, at, own->text) && earlier-- == 0)
            return at;
    return 0;
}

int64_t changed_file_map_line(const struct changed_file *file, int64_t line)
{
    const enum side side = file->side;
    int64_t shift = 0;
    EACH(hunk, file->hunks) {
        const int64_t end = hunk->first[side] + hunk->count[side];
        if (line < end)
            return line < hunk->first[side] ? line + shift : reindented_partner(file, hunk, line);
        shift = hunk->first[!side] + hunk->count[!side] - end;
    }
    return line + shift;
}
