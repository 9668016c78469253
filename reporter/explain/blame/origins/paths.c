/* A stack is identified by a hash of its functions and of their lines' numbers in head. */
#include "explain/blame/origins/paths.h"

struct matcher {
    const struct signed_sites *sites;
    struct map paths, lines, tallies;
};

static struct cursor skip_libraries(struct cursor cursor)
{
    while (cursor.stack && cursor_source(cursor)->is_library)
        cursor = cursor_next(cursor);
    return cursor;
}

struct cursor path_cursor(const struct signed_site *entry, unsigned position)
{
    struct cursor cursor = skip_libraries(signed_site_innermost(entry));
    while (position-- > 0)
        cursor = skip_libraries(cursor_next(cursor));
    return cursor;
}

/* A function's edited lines all have one identity, since nothing says which became which. */
static uint64_t identity_of(const struct matcher *matcher, enum side side, const struct source_frame *source)
{
    return (uint64_t)source->function->index << 32 |
           (uint32_t)frame_edit_of(matcher->sites->edits, side, source)->head_line;
}

static void *find_or_add(const struct matcher *matcher, struct map *map, uint64_t a, uint64_t b, size_t size)
{
    USE_ARENA(matcher->sites->scratch);
    void **slot = map_pair_slot(map, a, b);
    return *slot ? *slot : (*slot = mem_alloc(1, size));
}

static struct path *path_of(struct matcher *matcher, const struct signed_site *entry)
{
    uint64_t hash = 0;
    for (struct cursor at = path_cursor(entry, 0); at.stack; at = skip_libraries(cursor_next(at)))
        hash = (hash ^ hash >> 29 ^ identity_of(matcher, entry->side, cursor_source(at))) *
                   UINT64_C(0x9e3779b97f4a7c15) +
               1;
    const uint64_t identity = identity_of(matcher, entry->side, cursor_source(entry->cursor));
    struct change *line = find_or_add(matcher, &matcher->lines, identity, 0, sizeof *line);
    struct path *path = find_or_add(matcher, &matcher->paths, hash, identity, sizeof *path);
    if (!path->entry || (entry->side == HEAD && !path->is_on[HEAD]))
        path->entry = entry;
    path->line = line;
    path->reallocates |= entry->site->reallocs > 0;
    path->is_on[entry->side] = true;
    path->change = change_sum(path->change, entry->change);
    *line = change_sum(*line, entry->change);
    return path;
}

static void add_calls(struct matcher *matcher, struct path *path)
{
    const struct signed_site *entry = path->entry;
    const struct function *callee = NULL;
    struct call call = {.is_beneath = true};
    for (struct cursor at = path_cursor(entry, 0); at.stack;
         at = skip_libraries(cursor_next(at)), call.position++) {
        call.source = cursor_source(at);
        call.frame = frame_edit_of(matcher->sites->edits, entry->side, call.source);
        call.depth += !call.is_beneath && call.source->function != callee;
        call.is_beneath &= call.source != cursor_source(entry->cursor);
        if (call.frame->function_is_edited || call.frame->line_is_edited || call.frame->mentions.count > 0) {
            call.tally =
                find_or_add(matcher, &matcher->tallies, identity_of(matcher, entry->side, call.source),
                            (uintptr_t)callee, sizeof *call.tally);
            ++*(path->is_changed ? &call.tally->changed : &call.tally->unchanged);
            USE_ARENA(matcher->sites->scratch);
            if (path->is_changed)
                PUSH(path->calls, call);
        }
        callee = call.source->function;
    }
}

paths paths_find(struct signed_sites *sites)
{
    struct matcher matcher = {.sites = sites};
    paths changed = {0};
    EACH(entry, sites->list)
        entry->path = path_of(&matcher, entry);
    EACH(entry, sites->list) {
        USE_ARENA(sites->scratch);
        struct path *path = entry->path;
        path->is_changed =
            signed_sites_has_change(sites, path->change) && signed_sites_has_change(sites, *path->line);
        if (path->is_changed && path->entry == entry)
            PUSH(changed, path);
    }
    EACH(entry, sites->list)
        if (changed.count > 0 && entry->path->entry == entry)
            add_calls(&matcher, entry->path);
    return changed;
}
