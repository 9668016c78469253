/* A definition is edited if the other side has none with the same tokens. */
#include "explain/blame/edits.h"

#include "base/files.h"
#include "base/text.h"
#include "load/frames/source_text.h"

#include <string.h>

const struct source_file *edits_version(struct edits *edits, const struct changed_file *changes)
{
    void **slot = map_slot(&edits->files[changes->side], changes->path);
    if (!*slot)
        *slot = NEW(struct source_file, changes->text, outline_read(changes->path, changes->text), changes);
    return *slot;
}

const struct source_file *edits_file(struct edits *edits, enum side side, const char *path)
{
    const struct hunks *hunks = edits->hunks;
    const struct changed_file *changes = hunks_file(hunks, side, path);
    if (changes)
        return edits_version(edits, changes);
    void **slot = map_slot(&edits->files[HEAD], path);
    if (!*slot) {
        const char *inside = path_under(path_resolve(NULL, path), hunks->root),
                   *folder = hunks->work_tree ? hunks->work_tree : hunks->root;
        const char *text = inside ? source_text_of(text_format("%s/%s", folder, inside)) : NULL;
        *slot = NEW(struct source_file, .text = text, .outline = outline_read(path, text));
    }
    return *slot;
}

const struct edited_definition *edits_named(const struct edits *edits, const struct token *token)
{
    char word[256];
    if (token->kind != TOKEN_WORD || token->length >= sizeof word)
        return NULL;
    *(char *)mempcpy(word, token->at, token->length) = '\0';
    return map_get(&edits->edited_by_name, word);
}

const char *edits_full_name(const struct definition *definition)
{
    return text_format("%s%s%s", definition->scope, *definition->scope ? "::" : "", definition->name);
}

enum edit_state edits_state(struct edits *edits, const struct source_file *file,
                            const struct definition *definition)
{
    if (!file->changes)
        return UNEDITED;
    const enum side other = (enum side) !file->changes->side;
    if (*map_pair_slot(&edits->hashes[other], definition->hash, definition->kind))
        return UNEDITED;
    return map_get(&edits->names[other], edits_full_name(definition)) ? EDITED : ONE_SIDED;
}

static const struct source_file *source_at(struct edits *edits, enum side side, const char *path)
{
    return edits_version(edits, map_get(&edits->hunks->files[side], path));
}

static void index_definitions(struct edits *edits, enum side side)
{
    EACH(path, edits->hunks->paths[side]) {
        const struct outline *outline = source_at(edits, side, *path)->outline;
        if (outline)
            EACH(definition, outline->definitions) {
                *map_pair_slot(&edits->hashes[side], definition->hash, definition->kind) = definition;
                *map_slot(&edits->names[side], edits_full_name(definition)) = definition;
            }
    }
}

static void list_edited(struct edits *edits)
{
    EACH(path, edits->hunks->paths[HEAD]) {
        const struct source_file *file = source_at(edits, HEAD, *path);
        if (file->outline)
            EACH(definition, file->outline->definitions)
                if (!definition->is_from_macro && edits_state(edits, file, definition) == EDITED)
                    PUSH(edits->edited, (struct edited_definition){definition, file});
    }
    EACH(edited, edits->edited) {
        void **slot = map_slot(&edits->edited_by_name, edited->definition->name);
        const struct edited_definition *known = *slot;
        /* A type comes before its constructors. */
        if (!known || edited->definition->kind == DEFINES_TYPE)
            *slot = edited;
    }
}

struct edits *edits_new(const struct hunks *hunks)
{
    if (!hunks)
        return NULL;
    struct edits *edits = NEW(struct edits, .hunks = hunks);
    index_definitions(edits, BASE);
    index_definitions(edits, HEAD);
    list_edited(edits);
    return edits;
}

bool edits_touch_function(struct edits *edits, enum side side, const char *file, int64_t line)
{
    const struct changed_file *changes = hunks_file(edits ? edits->hunks : NULL, side, file);
    if (!changes)
        return false;
    const struct source_file *source = edits_version(edits, changes);
    const struct definition *function = outline_find(source->outline, DEFINES_FUNCTION, line);
    return function && edits_state(edits, source, function) != UNEDITED;
}
