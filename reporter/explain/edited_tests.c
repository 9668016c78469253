/* Walks the stacks of head's window, and looks up each line in a diff. */
#include "explain/edited_tests.h"

#include "base/text.h"

#include <string.h>

typedef VECTOR(const struct source_frame *) frame_list;

/* Lists the source frames in head's stacks that have a file. A caller that stacks share is visited once. */
static frame_list frames_of(const struct blame *blame)
{
    frame_list found = {0};
    struct map seen = {0};
    if (blame->windows[HEAD])
        EACH_SITE(site, group, blame->windows[HEAD])
            for (struct cursor at = {&blame->runs[HEAD]->stack_table, site->stack, 0};
                 at.stack && !map_pair_get(&seen, at.stack, at.level); at = cursor_next(at)) {
                *map_pair_slot(&seen, at.stack, at.level) = &seen;
                if (cursor_source(at)->file)
                    PUSH(found, cursor_source(at));
            }
    map_free(&seen);
    return found;
}

/* Whether a changed line outside all functions has a number or a string, as in Values(100, 10, 1). */
static bool changes_data(const struct source_file *file)
{
    EACH(line, file->changes->lines) {
        if (!file->outline || text_starts(line->text, "#include") ||
            outline_find(file->outline, DEFINES_FUNCTION, line->number))
            continue;
        const struct token_range range = outline_line(file->outline, line->number);
        for (const struct token *token = range.first; token < range.end; token++)
            if (token->kind == TOKEN_LITERAL)
                return true;
    }
    return false;
}

bool stacks_reach_edited_test(const struct blame *blame, struct edits *test_edits, bool added_only)
{
    const frame_list frames = frames_of(blame);
    EACH(frame, frames) {
        const struct changed_file *file = hunks_file(test_edits->hunks, HEAD, (*frame)->file);
        if (!file || (added_only && file->other))
            continue;
        if (!file->other || edits_touch_function(test_edits, HEAD, (*frame)->file, (*frame)->line) ||
            changes_data(edits_version(test_edits, file)))
            return true;
    }
    return false;
}

/* A function that has no lines may be changed code if a changed file mentions it. */
static bool is_mentioned(const struct hunks *hunks, const char *function)
{
    const char *name = text_copy_part(function, strcspn(function, "(<")), *colon = strrchr(name, ':');
    EACH(path, hunks->paths[HEAD]) {
        const struct changed_file *file = map_get(&hunks->files[HEAD], *path);
        if (file->text && strstr(file->text, colon ? colon + 1 : name))
            return true;
    }
    return false;
}

/* An edit to the function that allocates counts even where an edit to the test explains the rise better. */
static bool is_in_changed_code(const struct origin *origin, struct edits *code_edits)
{
    const struct edit *edit = origin_changed_line(origin);
    const struct source_frame *allocator = origin->allocator ? origin->allocator : origin->chain.at[0];
    const enum side side = origin->allocator ? origin->allocator_side : origin->side;
    if (edit && hunks_find(code_edits->hunks, edit->side, edit->path, edit->line))
        return true;
    if (!allocator->file)
        return is_mentioned(code_edits->hunks, allocator->function->name);
    return (!edit && origin->declaration) ||
           edits_touch_function(code_edits, side, allocator->file, allocator->line);
}

bool causes_avoid_changes(const struct blame *blame, struct edits *code_edits)
{
    EACH(origin, blame->origins)
        if (is_in_changed_code(*origin, code_edits))
            return false;
    const frame_list frames = frames_of(blame);
    EACH(frame, frames)
        if (!file_is_library((*frame)->file))
            return true;
    return false;
}
