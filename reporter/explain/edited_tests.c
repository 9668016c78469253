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

static bool changes_data_once(struct edits *edits, const struct changed_file *file)
{
    void **known = map_pair_slot(&edits->changes_data, (uintptr_t)file, 0);
    if (!*known)
        *known = NEW(bool, changes_data(edits_version(edits, file)));
    return *(const bool *)*known;
}

bool stacks_reach_edited_test(const struct blame *blame, struct edits *test_edits, bool added_only)
{
    const frame_list frames = frames_of(blame);
    EACH(frame, frames) {
        const struct changed_file *file = hunks_file(test_edits->hunks, HEAD, (*frame)->file);
        if (!file || (added_only && file->other))
            continue;
        if (!file->other || edits_touch_function(test_edits, HEAD, (*frame)->file, (*frame)->line) ||
            changes_data_once(test_edits, file))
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

static bool is_in_changed_code(const struct origin *origin, const struct edits *code_edits)
{
    const struct edit *edit = origin_changed_line(origin);
    return edit ? hunks_find(code_edits->hunks, edit->side, edit->path, edit->line) != NULL
                : origin->declaration != NULL;
}

/* Whether a function is changed, or names a changed function, type or constant. */
static bool depends_on_changes(const struct source_frame *frame, enum side side, struct edits *code_edits)
{
    if (edits_touch_function(code_edits, side, frame->file, frame->line))
        return true;
    const struct definition *function =
        outline_find(edits_file(code_edits, side, frame->file)->outline, DEFINES_FUNCTION, frame->line);
    for (const struct token *token = function ? function->first : NULL; token && token <= function->last;
         token++)
        if (edits_named(code_edits, token))
            return true;
    return false;
}

/* Changed code between the test and the allocation counts, even where the test's edit explains the rise
 * better.
 */
static bool is_beneath_changes(const struct function_delta *delta, struct edits *code_edits,
                               struct edits *test_edits)
{
    if (!delta->chain.at[0]->file)
        return is_mentioned(code_edits->hunks, delta->chain.at[0]->function->name);
    EACH(each, delta->chain) {
        const struct source_frame *frame = *each;
        if (!frame->file)
            continue;
        /* A Rust file may have both tests and other code. */
        if (hunks_file(test_edits->hunks, delta->side, frame->file) &&
            (!text_ends(frame->file, ".rs") ||
             edits_touch_function(test_edits, delta->side, frame->file, frame->line)))
            return false;
        if (depends_on_changes(frame, delta->side, code_edits))
            return true;
    }
    return false;
}

bool causes_avoid_changes(const struct blame *blame, struct edits *code_edits, struct edits *test_edits)
{
    EACH(origin, blame->origins)
        if (is_in_changed_code(*origin, code_edits))
            return false;
    EACH(delta, blame->deltas)
        if (blame_is_rise(blame, delta->change) && is_beneath_changes(delta, code_edits, test_edits))
            return false;
    const frame_list frames = frames_of(blame);
    EACH(frame, frames)
        if (!file_is_library((*frame)->file))
            return true;
    return false;
}
