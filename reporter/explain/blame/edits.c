/* A definition is edited if the other side has none with the same tokens. */
#include "explain/blame/edits.h"

#include "base/files.h"
#include "base/text.h"
#include "load/frames/source_text.h"

#include <fnmatch.h>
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

struct edits *edits_new(const struct hunks *hunks)
{
    if (!hunks)
        return NULL;
    struct edits *edits = NEW(struct edits, .hunks = hunks);
    index_definitions(edits, BASE);
    index_definitions(edits, HEAD);
    return edits;
}

/* What head's debug information says was compiled. */
struct compiled {
    struct map files; /* those of the diff, by path */
    struct map names; /* the base names of all files, and the full names of the definitions in `files` */
    bool has_units;   /* every C and C++ file that was compiled is known, but not every header */
};

static void add_compiled(struct compiled *compiled, struct edits *edits, const char *path)
{
    if (!path)
        return;
    *map_slot(&compiled->names, basename(path)) = compiled;
    const struct changed_file *changes = hunks_file(edits->hunks, HEAD, path);
    if (!changes || map_get(&compiled->files, changes->path))
        return;
    *map_slot(&compiled->files, changes->path) = compiled;
    const struct outline *outline = edits_version(edits, changes)->outline;
    if (outline)
        EACH(definition, outline->definitions)
            *map_slot(&compiled->names, edits_full_name(definition)) = compiled;
}

/* A header that debug information does not name may still have been included. It is taken to be an unused
 * copy, such as an amalgamation, only if its name or the definition's is also in a file that was compiled. */
static bool may_be_compiled(const struct compiled *compiled, const char *path,
                            const struct definition *definition)
{
    return map_get(&compiled->files, path) ||
           !((compiled->has_units && fnmatch("*.@(c|cc|cpp|cxx)", path, FNM_EXTMATCH) == 0) ||
             map_get(&compiled->names, basename(path)) ||
             map_get(&compiled->names, edits_full_name(definition)));
}

static bool is_listed(struct edits *edits, const struct source_file *file,
                      const struct definition *definition)
{
    const enum edit_state state = edits_state(edits, file, definition);
    if (definition->is_from_macro || state == UNEDITED)
        return false;
    /* A function that was removed still matters if nothing called it by name, as with a destructor. */
    return file->changes->side == HEAD ? state == EDITED
                                       : definition->kind == DEFINES_FUNCTION &&
                                             changed_file_line(file->changes, definition->first->line) &&
                                             changed_file_line(file->changes, definition->last->line);
}

void edits_list_definitions(struct edits *edits, const struct run *head)
{
    struct compiled compiled = {0};
    EACH(module, head->stack_table.modules) {
        compiled.has_units |= (*module)->units.count > 0;
        EACH(unit, (*module)->units)
            add_compiled(&compiled, edits, *unit);
        EACH(type, (*module)->types)
            add_compiled(&compiled, edits, type->file);
        EACH(frame, (*module)->frames)
            EACH(location, (*frame)->locations)
                add_compiled(&compiled, edits, location->file);
    }
    for (enum side side = SIDES; side-- > 0;)
        EACH(path, edits->hunks->paths[side]) {
            const struct source_file *file = source_at(edits, side, *path);
            if (file->outline)
                EACH(definition, file->outline->definitions)
                    if (is_listed(edits, file, definition) && may_be_compiled(&compiled, *path, definition))
                        PUSH(edits->edited, (struct edited_definition){definition, .file = file});
        }
    for (size_t i = edits->edited.count; i-- > 0;) {
        void **first = map_slot(&edits->edited_by_name, edits->edited.at[i].definition->name);
        edits->edited.at[i].next = *first;
        *first = &edits->edited.at[i];
    }
    map_free(&compiled.files);
    map_free(&compiled.names);
}

bool edits_touch_function(struct edits *edits, enum side side, const char *file, int64_t line)
{
    const struct changed_file *changes = hunks_file(edits->hunks, side, file);
    const struct source_file *source = changes ? edits_version(edits, changes) : NULL;
    const struct definition *function = source ? outline_find(source->outline, DEFINES_FUNCTION, line) : NULL;
    return function && edits_state(edits, source, function) != UNEDITED;
}
