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

const struct hunk *changed_file_hunk_from(const struct changed_file *file, int64_t line)
{
    size_t low = 0, high = file->hunks.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (file->hunks.at[middle].first[file->side] + file->hunks.at[middle].count[file->side] <= line)
            low = middle + 1;
        else
            high = middle;
    }
    return low < file->hunks.count ? &file->hunks.at[low] : NULL;
}

int64_t changed_file_map_line(const struct changed_file *file, int64_t line)
{
    const enum side side = file->side;
    const struct hunk *next = changed_file_hunk_from(file, line);
    if (next && line >= next->first[side]) {
        const struct changed_line *own = changed_file_line(file, line);
        return own ? own->partner : 0;
    }
    const size_t earlier = next ? (size_t)(next - file->hunks.at) : file->hunks.count;
    const struct hunk *last = earlier > 0 ? &file->hunks.at[earlier - 1] : &(struct hunk){0};
    return line + last->first[!side] + last->count[!side] - last->first[side] - last->count[side];
}
