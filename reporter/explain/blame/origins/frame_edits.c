/* Looks a frame's line up in the outline of its file, and that function's words up among the edited names. */
#include "explain/blame/origins/frame_edits.h"

/* Of the edited definitions that a function names, only this many around the frame count, to keep the time
 * linear. */
enum { MOST_MENTIONS = 32 };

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

/* An edited definition, and the first word that names it. */
struct named_edit {
    const struct edited_definition *edited;
    const struct token *word;
};

typedef VECTOR(struct named_edit) named_edits;

/* A function names types and members all over, so those count only in the frame's own statement. */
static named_edits edits_named_in(const struct edits *edits, struct token_range words, bool is_statement)
{
    named_edits found = {0};
    struct map seen = {0};
    for (const struct token *token = words.first; token < words.end; token++) {
        const struct edited_definition *edited = edits_named(edits, token);
        if (!edited || map_pair_get(&seen, (uintptr_t)edited, 0))
            continue;
        *map_pair_slot(&seen, (uintptr_t)edited, 0) = &seen;
        for (size_t i = 0; edited && i < MOST_MENTIONS; edited = edited->next, i++)
            if (is_statement || edited->definition->kind == DEFINES_FUNCTION ||
                is_constant(edited->definition))
                PUSH(found, (struct named_edit){edited, token});
    }
    map_free(&seen);
    return found;
}

static named_edits nearest_to(named_edits all, const struct token *word)
{
    if (all.count <= MOST_MENTIONS)
        return all;
    size_t low = MOST_MENTIONS / 2, high = all.count - MOST_MENTIONS / 2;
    while (word && low < high) {
        const size_t middle = (low + high) / 2;
        if (all.at[middle].word < word)
            low = middle + 1;
        else
            high = middle;
    }
    return (named_edits){all.at + low - MOST_MENTIONS / 2, MOST_MENTIONS, 0};
}

static void add_mentions(struct edits *edits, struct frame_edit *frame)
{
    const named_edits in_statement = edits_named_in(edits, frame->statement, true),
                      own = nearest_to(in_statement, NULL);
    EACH(named, own)
        PUSH(frame->mentions, (struct mention){named->edited, true});
    mem_free(in_statement.at);
    void **known = map_pair_slot(&edits->mentions_by_function, (uintptr_t)frame->function, 0);
    if (!*known) {
        const named_edits all = edits_named_in(edits, definition_tokens(frame->function), false);
        *known = mem_copy(&all, sizeof all);
    }
    const named_edits others = nearest_to(*(const named_edits *)*known, frame->statement.first);
    EACH(named, others)
        if (!is_mentioned(frame, named->edited))
            PUSH(frame->mentions, (struct mention){named->edited, false});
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
    add_mentions(edits, frame);
    return frame;
}
