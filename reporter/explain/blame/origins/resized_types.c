/* Compares the sizes that debug information gives, and points to the member that the diff changed. */
#include "explain/blame/origins/resized_types.h"

#include "base/text.h"
#include "explain/blame/origins/frame_edits.h"

#include <string.h>

/* Two files may each have a type of one name. */
static const char *key_of(const struct sized_type *type)
{
    return text_format("%s %s", type->name, type->file ? basename(type->file) : "");
}

static const struct edit *edit_in(struct edits *edits, const struct source_file *file,
                                  const struct definition *definition)
{
    return edited_lines_best(edits, file, definition, &(struct stack_clues){0}).edit;
}

/* Skips the constructors that share a type's name. */
static const struct edited_definition *without_functions(const struct edited_definition *edited)
{
    while (edited && edited->definition->kind == DEFINES_FUNCTION)
        edited = edited->next;
    return edited;
}

/* For a type that grew because of a member: the edit to that member's own type, or to the constant that is
 * its array length. */
static const struct edit *edit_in_member(struct edits *edits, const struct definition *type)
{
    for (const struct token *token = type->first; token <= type->last; token++) {
        const struct edited_definition *used = without_functions(edits_named(edits, token));
        const bool is_inside =
            used && type->first <= used->definition->first && used->definition->last <= type->last;
        if (used && !is_inside && (token == type->last || !token_is(token + 1, "*")))
            return edit_in(edits, used->file, used->definition);
    }
    return NULL;
}

/* The edit that resized a type. If it grew, an edit to a member's type is a better explanation than a removed
 * member. */
static const struct edit *edit_in_type(struct edits *edits, const struct source_file *file,
                                       const struct definition *type, bool grew)
{
    const struct edit *own = edits_state(edits, file, type) != UNEDITED ? edit_in(edits, file, type) : NULL;
    const struct edit *inner = own && (own->side == HEAD || !grew) ? NULL : edit_in_member(edits, type);
    return inner ? inner : own;
}

/* Looks the type up by name first, because Rust's debug information does not say where a type is declared. */
static const struct edit *changed_member(struct edits *edits, const struct sized_type *type, const char *name,
                                         bool grew)
{
    const struct edited_definition *named = without_functions(map_get(&edits->edited_by_name, name));
    if (named && named->definition->kind == DEFINES_TYPE)
        return edit_in_type(edits, named->file, named->definition, grew);
    const struct source_file *file = type->file ? edits_file(edits, HEAD, type->file) : NULL;
    const struct definition *definition = file ? outline_find(file->outline, DEFINES_TYPE, type->line) : NULL;
    return definition ? edit_in_type(edits, file, definition, grew) : NULL;
}

static struct resized_type describe(const struct sized_type *was, const struct sized_type *is,
                                    struct edits *edits)
{
    const char *name = text_copy_part(is->name, strcspn(is->name, "<"));
    const struct edit *member = edits ? changed_member(edits, is, name, is->size > was->size) : NULL;
    struct edit declaration = member ? *member : (struct edit){is->file, is->line, .side = HEAD};
    declaration.name = name;
    declaration.sizes[BASE] = was->size;
    declaration.sizes[HEAD] = is->size;
    return (struct resized_type){name, declaration};
}

static int largest_first(const void *left, const void *right)
{
    const struct resized_type *a = left, *b = right;
    const int order = ORDER(b->declaration.sizes[HEAD], a->declaration.sizes[HEAD]);
    return order ? order : strcmp(a->name, b->name);
}

resized_types resized_types_find(const struct run *base, const struct run *head, struct edits *edits)
{
    struct map old = {0};
    EACH(module, base->stack_table.modules)
        EACH(type, (*module)->types)
            *map_slot(&old, key_of(type)) = type;
    resized_types found = {0};
    EACH(module, head->stack_table.modules)
        EACH(type, (*module)->types) {
            void **was = map_slot(&old, key_of(type));
            if (*was && ((const struct sized_type *)*was)->size != type->size)
                PUSH(found, describe(*was, type, edits));
            *was = NULL;
        }
    map_free(&old);
    SORT(found, largest_first);
    return found;
}

/* A struct with a flexible array member may be allocated with offsetof, and so without this much trailing
 * padding. */
enum { PADDING = 8 };

/* How a type's old and new sizes explain the bytes of an unchanged number of blocks. Each block may contain
 * one of the type (as a map's node does), be an array of it, or be exactly one. */
enum fit { FIT_NONE, FIT_PART, FIT_ARRAY, FIT_WHOLE };

static enum fit fit_of(const int64_t sizes[SIDES], struct change was, struct change is)
{
    if (was.bytes % sizes[BASE] == 0 && is.bytes % sizes[HEAD] == 0 &&
        was.bytes / sizes[BASE] == is.bytes / sizes[HEAD])
        return is.bytes / sizes[HEAD] == is.allocs ? FIT_WHOLE : FIT_ARRAY;
    const int128 difference = is.bytes - was.bytes;
    return difference % is.allocs == 0 && difference / is.allocs == sizes[HEAD] - sizes[BASE] &&
                   is.bytes / is.allocs > sizes[HEAD] - PADDING
               ? FIT_PART
               : FIT_NONE;
}

static bool has_word(const struct frame_edit *frame, const char *word)
{
    const struct token_range words = definition_tokens(frame->function);
    for (const struct token *token = words.first; token < words.end; token++)
        if (token_is(token, word))
            return true;
    return false;
}

const struct edit *resized_types_explain(const resized_types *types, const struct signed_sites *sites,
                                         const struct line_pair *line)
{
    if (types->count == 0 || line->change.allocs != 0 || line->change.bytes == 0)
        return NULL;
    struct change is = {0};
    for (size_t i = 0; i < line->range.count; i++)
        if (line->range.at[i].side == HEAD)
            is = change_sum(is, line->range.at[i].change);
    const struct change was = change_sum(is, change_negated(line->change));
    if (is.allocs <= 0)
        return NULL;
    const struct source_frame *source = cursor_source(site_range_heaviest(line->range, HEAD)->cursor);
    const struct frame_edit *frame = sites->edits ? frame_edit_of(sites->edits, HEAD, source) : NULL;
    const bool is_doubtful =
        frame && frame->function_is_edited &&
        (frame->line_is_edited || !(has_word(frame, "sizeof") || has_word(frame, "offsetof")));
    const struct edit *best = NULL;
    unsigned best_score = 0;
    EACH(type, *types) {
        const enum fit fit = fit_of(type->declaration.sizes, was, is);
        const bool is_named = fit != FIT_NONE && frame && has_word(frame, type->name);
        /* An inexact fit may be a coincidence if the line is edited, or if the function is edited and has no
         * sizeof. */
        if (fit == FIT_NONE || (fit != FIT_WHOLE && !is_named && is_doubtful))
            continue;
        const unsigned score = 2 * fit + is_named;
        best = score > best_score ? &type->declaration : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}
