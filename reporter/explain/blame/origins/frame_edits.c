/* Looks a frame's line up in the outline of its file, and that function's words up among the edited names. */
#include "explain/blame/origins/frame_edits.h"

#include "base/text.h"

#include <string.h>

static struct token_range body_of(const struct definition *function)
{
    return function ? (struct token_range){function->first, function->last + 1} : (struct token_range){0};
}

/* Whether a definition gives a name a value, as a macro or a constant does and a plain member does not. */
static bool is_constant(const struct definition *definition)
{
    for (const struct token *token = definition->first; token <= definition->last; token++)
        if (token->in_directive || token_is(token, "="))
            return definition->kind == DEFINES_VALUE;
    return false;
}

/* A function names types and members all over, so those count only on the line itself. */
static const struct edited_definition *declaration_among(const struct edits *edits, struct token_range words,
                                                         bool only_constants)
{
    for (const struct token *token = words.first; token < words.end; token++) {
        const struct edited_definition *edited = edits_named(edits, token);
        if (edited && edited->definition->kind != DEFINES_FUNCTION &&
            (!only_constants || is_constant(edited->definition)))
            return edited;
    }
    return NULL;
}

static const struct edited_definition *sole_function_among(const struct edits *edits,
                                                           struct token_range words)
{
    const struct edited_definition *found = NULL;
    for (const struct token *token = words.first; token < words.end; token++) {
        const struct edited_definition *edited = edits_named(edits, token);
        if (!edited || edited->definition->kind != DEFINES_FUNCTION || edited == found)
            continue;
        if (found)
            return NULL;
        found = edited;
    }
    return found;
}

static void find_evidence(const struct edits *edits, struct frame_edit *frame, int64_t line)
{
    const struct outline *outline = frame->file->outline;
    const struct token_range words = outline ? outline_line(outline, line) : (struct token_range){0};
    frame->callee = sole_function_among(edits, words);
    if (!frame->callee)
        frame->callee = sole_function_among(edits, body_of(frame->function));
    frame->declaration = declaration_among(edits, words, false);
    if (frame->line_is_edited || frame->declaration) {
        frame->evidence = EVIDENCE_STRONG;
        return;
    }
    frame->declaration = declaration_among(edits, body_of(frame->function), true);
    frame->evidence = frame->state != UNEDITED || frame->declaration ? EVIDENCE_WEAK : EVIDENCE_NONE;
}

const struct frame_edit *frame_edit_of(struct edits *edits, enum side side, const struct source_frame *source)
{
    void **known = map_pair_slot(&edits->frames, (uintptr_t)source, 0);
    if (*known)
        return *known;
    struct frame_edit *frame = *known = NEW(struct frame_edit, .state = UNEDITED);
    if (!source->file || source->is_library)
        return frame;
    const struct source_file *file = frame->file = edits_file(edits, side, source->file);
    const int64_t mapped = file->changes ? changed_file_map_line(file->changes, source->line) : source->line;
    frame->head_line = side == HEAD && mapped ? source->line : mapped;
    frame->function = outline_find(file->outline, DEFINES_FUNCTION, source->line);
    const bool is_in_diff = file->changes && !mapped;
    frame->state = frame->function ? edits_state(edits, file, frame->function)
                   : is_in_diff    ? EDITED
                                   : UNEDITED;
    frame->line_is_edited = is_in_diff && frame->state != UNEDITED;
    find_evidence(edits, frame, source->line);
    return frame;
}

struct token_range frame_edit_body(const struct frame_edit *frame)
{
    return body_of(frame->function);
}

bool frame_edit_mentions(const struct frame_edit *frame, const char *word)
{
    const struct token_range words = body_of(frame->function);
    for (const struct token *token = words.first; token < words.end; token++)
        if (token_is(token, word))
            return true;
    return false;
}

bool frame_edit_releases(struct edits *edits, const struct frame_edit *frame)
{
    return frame->function && frame->state != UNEDITED &&
           edited_lines_release(edits, frame->file, frame->function);
}

void frame_edit_mark(struct edits *edits, struct origin *origin)
{
    const struct source_frame *source = origin->chain.at[0];
    const struct frame_edit *frame = frame_edit_of(edits, origin->side, source);
    const enum concern concern = concern_of(origin->change);
    const bool is_about_release = concern == CONCERN_LIFETIMES && frame_edit_releases(edits, frame);
    const struct changed_line *own =
        frame->line_is_edited ? changed_file_line(frame->file->changes, source->line) : NULL;
    if (own && !is_about_release)
        origin->edit = NEW(struct edit, own->path, own->number, own->text, .side = origin->side);
    else if (frame->state != UNEDITED && frame->function)
        origin->edit = edited_line_in(edits, frame->file, frame->function, source->line, concern);
    origin->mark = frame->line_is_edited ? MARK_LINE : frame->state != UNEDITED ? MARK_FUNCTION : MARK_NONE;
    if (frame->declaration && !origin->declaration)
        origin->declaration = edited_line_in(edits, frame->declaration->file, frame->declaration->definition,
                                             0, CONCERN_REQUESTS);
}
