/* Looks a frame's line up in the outline of its file, and that function's words up among the edited names. */
#include "explain/blame/origins/frame_edits.h"

/* Whether a definition gives a name a value, as a macro or a constant does and a plain member does not. */
static bool is_constant(const struct definition *definition)
{
    for (const struct token *token = definition->first; token <= definition->last; token++)
        if (token->in_directive || token_is(token, "="))
            return definition->kind == DEFINES_VALUE;
    return false;
}

static bool is_mentioned(const struct frame_edit *frame, const struct edited_definition *edited)
{
    EACH(mention, frame->mentions)
        if (mention->edited == edited)
            return true;
    return false;
}

/* A function names types and members all over, so those count only in the frame's own statement. */
static void add_mentions(const struct edits *edits, struct frame_edit *frame, bool is_in_statement)
{
    const struct token_range words = is_in_statement ? frame->statement : definition_tokens(frame->function);
    for (const struct token *token = words.first; token < words.end; token++)
        for (const struct edited_definition *edited = edits_named(edits, token); edited;
             edited = edited->next)
            if ((is_in_statement || edited->definition->kind == DEFINES_FUNCTION ||
                 is_constant(edited->definition)) &&
                !is_mentioned(frame, edited))
                PUSH(frame->mentions, (struct mention){edited, is_in_statement});
}

const struct frame_edit *frame_edit_of(struct edits *edits, enum side side, const struct source_frame *source)
{
    void **known = map_pair_slot(&edits->frames, (uintptr_t)source, 0);
    if (*known)
        return *known;
    struct frame_edit *frame = *known = NEW(struct frame_edit, .line = source->line);
    if (!source->file || source->is_library)
        return frame;
    const struct source_file *file = frame->file = edits_file(edits, side, source->file);
    const int64_t mapped = file->changes ? changed_file_map_line(file->changes, source->line) : source->line;
    frame->head_line = side == HEAD && mapped ? source->line : mapped;
    frame->function = outline_find(file->outline, DEFINES_FUNCTION, source->line);
    const struct changed_line *line;
    if (frame->function) {
        frame->function_is_edited = edits_state(edits, file, frame->function) != UNEDITED;
        frame->line_is_edited =
            frame->function_is_edited && edited_lines_include(edits, file, frame->function, source->line);
    } else if (!mapped && (line = changed_file_line(file->changes, source->line))) {
        frame->line_is_edited = true;
        /* In C such a line is the use of a macro, which says little. In Rust it is the macro's own code. */
        frame->bare_line =
            (struct rated_edit){NEW(struct edit, line->path, line->number, line->text, .side = side),
                                file->outline && !source->function->is_rust ? 0 : RELEVANCE_OF_THE_CALL};
    }
    if (file->outline)
        frame->statement = outline_statement(file->outline, source->line);
    add_mentions(edits, frame, true);
    add_mentions(edits, frame, false);
    return frame;
}
