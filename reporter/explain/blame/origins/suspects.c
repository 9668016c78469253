/* Every edit that could have changed a stack gets a score, and the highest wins. A score is the sum of:
 *
 *   - how the edit is linked to the stack (enum link);
 *   - the relevance of its line to the stack's statement (edited_lines.c);
 *   - a penalty for the number of callers between the link and the allocation;
 *   - a penalty for the share of the window's stacks through the same call that did not change, as in
 *     spectrum-based fault localisation. */
#include "explain/blame/origins/suspects.h"

#include "base/text.h"
#include "explain/blame/origins/frame_edits.h"
#include "load/frames/operation.h"

#include <math.h>

enum link {
    DIRECT =
        45, /* the edit is in the frame's function, in a constant of it, or in what its statement names */
    CALLED_BY_FUNCTION = 35, /* it is in a function that another statement of the frame's function calls */
    CHANGED_WINDOW = 35,     /* the edit is behind more of this window's change than any other */
    ONLY_EDIT = 12,          /* the diff edits no other definition */
    RAN = 8,                 /* the edited function is in some stack */
};

enum {
    LEAST_SCORE = 12,
    MOST_FOR_DEPTH = 30, /* half of this at three callers out */
    MOST_FOR_SPECTRUM = 25,
    IN_WRAPPER = 10,    /* a penalty */
    UNPARSED_LINE = 55, /* the relevance of a frame's own line where the outline has no function */
};

/* What became of the stacks that pass through one call. */
struct tally {
    unsigned changed, unchanged;
};

/* The entries of both sides that have the same functions and lines in their stacks. */
struct path {
    struct suspect suspect; /* first, so that an entry's suspect leads back to its path */
    struct change change;
    const struct change *line;       /* the change of all the stacks that allocate at its line */
    const struct signed_site *entry; /* one of head's, if it has any */
    bool is_on[SIDES], grows, is_changed;
};

struct search {
    struct suspect_finder *finder;
    const struct signed_sites *sites;
    struct map paths, lines, calls;
    VECTOR(struct path *) list;
};

/* A walk outwards over the frames of a stack that are not in a library. */
struct walk {
    struct cursor cursor;
    const struct source_frame *source; /* NULL at the end */
    const struct frame_edit *frame;
    uint64_t line, callee; /* these identify the frame's call on both sides */
    unsigned position;
};

static struct cursor skip_libraries(struct cursor cursor)
{
    while (cursor.stack && cursor_source(cursor)->is_library)
        cursor = cursor_next(cursor);
    return cursor;
}

/* A function's edited lines all have one identity, since nothing says which became which. */
static uint64_t line_identity(const struct source_frame *source, const struct frame_edit *frame)
{
    return (uint64_t)source->function->index << 32 | (uint32_t)frame->head_line;
}

static struct walk walk_from(const struct search *search, enum side side, struct cursor cursor)
{
    struct walk walk = {.cursor = skip_libraries(cursor)};
    if ((walk.source = cursor_source(walk.cursor))) {
        walk.frame = frame_edit_of(search->finder->edits, side, walk.source);
        walk.line = line_identity(walk.source, walk.frame);
    }
    return walk;
}

static struct walk walk_next(const struct search *search, enum side side, struct walk inner)
{
    struct walk walk = walk_from(search, side, cursor_next(inner.cursor));
    walk.callee = inner.source->function->index + 1;
    walk.position = inner.position + 1;
    return walk;
}

#define EACH_FRAME(walk, search, entry)                                                                    \
    for (struct walk walk = walk_from(search, (entry)->side, signed_site_innermost(entry)); (walk).source; \
         (walk) = walk_next(search, (entry)->side, walk))

static void *find_or_add(const struct search *search, struct map *map, uint64_t a, uint64_t b, size_t size)
{
    USE_ARENA(search->sites->scratch);
    void **slot = map_pair_slot(map, a, b);
    return *slot ? *slot : (*slot = mem_alloc(1, size));
}

static void add_entry(struct search *search, struct signed_site *entry)
{
    uint64_t hashes[2] = {0};
    EACH_FRAME(walk, search, entry)
    {
        hashes[0] = (hashes[0] ^ hashes[0] >> 29 ^ walk.line) * UINT64_C(0x9e3779b97f4a7c15) + 1;
        hashes[1] += hashes[0];
    }
    const struct source_frame *blamed = cursor_source(entry->cursor);
    struct change *line = find_or_add(
        search, &search->lines,
        line_identity(blamed, frame_edit_of(search->finder->edits, entry->side, blamed)), 0, sizeof *line);
    struct path *path =
        find_or_add(search, &search->paths, hashes[0], hashes[1] ^ (uintptr_t)line, sizeof *path);
    if (!path->entry)
        PUSH(search->list, path);
    if (!path->entry || (entry->side == HEAD && path->entry->side == BASE))
        path->entry = entry;
    path->line = line;
    path->grows = path->grows || entry->site->reallocs > 0 ||
                  operation_grows(entry->cursor.stack_table, entry->site->stack);
    path->is_on[entry->side] = true;
    path->change = change_sum(path->change, entry->change);
    *line = change_sum(*line, entry->change);
    entry->suspect = &path->suspect;
}

/* A share of the peak also changes when other code moves the peak, so it counts only if the peak is
 * explained. */
static bool has_changed(const struct search *search, struct change change)
{
    return search->sites->blame->explains[AXIS_PEAK] ? !change_is_zero(change)
                                                     : !change_is_zero_but_for_peak(change);
}

static void add_to_calls(struct search *search, const struct path *path)
{
    EACH_FRAME(walk, search, path->entry)
    {
        if (!walk.frame->function_is_edited && !walk.frame->line_is_edited && walk.frame->mentions.count == 0)
            continue;
        struct tally *call = find_or_add(search, &search->calls, walk.line, walk.callee, sizeof *call);
        call->changed += path->is_changed;
        call->unchanged += !path->is_changed;
    }
}

/* One stack's search. */
struct question {
    struct suspect_finder *finder;
    enum symptom symptom;
    const struct frame_edit *allocating;
    struct suspect best;
};

/* Rates a definition's edits against the statement of `walk`, which is NULL if no frame leads to it. */
static struct rated_edit rate(const struct question *question, const struct source_file *file,
                              const struct definition *definition, const struct walk *walk)
{
    const struct frame_edit *frame = walk ? walk->frame : NULL, *allocating = question->allocating;
    const struct stack_clues clues = {question->symptom, frame ? frame->statement : (struct token_range){0},
                                      frame && frame->function == definition ? walk->source->line : 0,
                                      allocating->statement, definition_tokens(allocating->function)};
    if (!walk)
        return edited_lines_best(question->finder->edits, file, definition, &clues);
    void **slot = map_pair_slot(&question->finder->ratings,
                                (uintptr_t)definition * UINT64_C(0x9e3779b97f4a7c15) + (uintptr_t)frame,
                                (uintptr_t)allocating + question->symptom);
    if (!*slot) {
        const struct rated_edit rated = edited_lines_best(question->finder->edits, file, definition, &clues);
        *slot = mem_copy(&rated, sizeof rated);
    }
    return *(const struct rated_edit *)*slot;
}

static void consider(struct question *question, struct suspect suspect)
{
    if (suspect.edit && suspect.score >= LEAST_SCORE && suspect.score > question->best.score)
        question->best = suspect;
}

/* The suspect for an edit to a definition that is in no frame. */
static struct suspect suspect_outside(const struct question *question, const struct edited_definition *edited,
                                      const struct walk *walk)
{
    const struct rated_edit rated = rate(question, edited->file, edited->definition, walk);
    if (edited->definition->kind != DEFINES_FUNCTION)
        return (struct suspect){SUSPECT_DECLARATION, rated.edit, .score = rated.relevance};
    void **function = map_pair_slot(&question->finder->functions, (uintptr_t)edited, 0);
    if (!*function)
        *function =
            function_table_find(question->finder->function_table, edits_full_name(edited->definition));
    return (struct suspect){SUSPECT_ELSEWHERE, rated.edit, *function, .score = rated.relevance};
}

/* The edit to a frame's own function. If the outline has no function there, only the frame's line can be
 * shown, and in C it is then the use of a macro, which says little. */
static struct suspect suspect_inside(const struct question *question, const struct walk *walk)
{
    const struct frame_edit *frame = walk->frame;
    struct rated_edit rated = {0};
    if (frame->function_is_edited)
        rated = rate(question, frame->file, frame->function, walk);
    else if (frame->line_is_edited)
        rated = (struct rated_edit){
            frame->bare_line, frame->file->outline && !walk->source->function->is_rust ? 0 : UNPARSED_LINE};
    return (struct suspect){SUSPECT_IN_STACK, rated.edit, walk->source->function,
                            .score = DIRECT + rated.relevance};
}

static bool is_among(const strings *names, const char *name)
{
    EACH(other, *names)
        if (text_same(*other, name))
            return true;
    return false;
}

static void consider_frames(struct question *question, const struct search *search, const struct path *path)
{
    const struct signed_site *entry = path->entry;
    const struct source_frame *blamed = cursor_source(entry->cursor);
    strings in_stack = {0}; /* the edited functions so far, which are judged by their own frames */
    unsigned depth = 0;
    bool is_beneath = true;
    EACH_FRAME(walk, search, entry)
    {
        depth += !is_beneath && walk.callee != walk.source->function->index + 1;
        is_beneath &= walk.source != blamed;
        const struct tally *call = map_pair_get(&search->calls, walk.line, walk.callee);
        const struct function *function = walk.source->function;
        if (walk.frame->function_is_edited && !is_among(&in_stack, walk.frame->function->name))
            PUSH(in_stack, walk.frame->function->name);
        /* An edit to a wrapper of malloc would change most of what passes through it. */
        if (!call || function->is_skipped || (function->is_wrapper && call->changed <= call->unchanged))
            continue;
        /* Where the call allocates as before for other callers, a new stack is the doing of its new caller.
         */
        const unsigned changed =
            path->is_on[BASE] && path->is_on[HEAD] ? call->changed + 1 : call->unchanged == 0;
        const int penalty = (int)(MOST_FOR_SPECTRUM * call->unchanged / (changed + call->unchanged) +
                                  MOST_FOR_DEPTH * depth / (depth + 3)) +
                            (walk.source->is_wrapper || is_beneath ? IN_WRAPPER : 0);
        for (size_t i = 0; i <= walk.frame->mentions.count; i++) {
            const struct mention *mention = i > 0 ? &walk.frame->mentions.at[i - 1] : NULL;
            if (mention && mention->edited->definition->kind == DEFINES_FUNCTION &&
                is_among(&in_stack, mention->edited->definition->name))
                continue;
            struct suspect suspect =
                mention ? suspect_outside(question, mention->edited, &walk) : suspect_inside(question, &walk);
            if (mention)
                suspect.score += mention->is_in_statement || suspect.kind == SUSPECT_DECLARATION
                                     ? DIRECT
                                     : CALLED_BY_FUNCTION;
            suspect.score -= penalty;
            suspect.frame = mention && (is_beneath || suspect.kind == SUSPECT_ELSEWHERE) ? NULL : walk.source;
            suspect.position = walk.position;
            suspect.depth = depth;
            suspect.is_beneath = is_beneath;
            consider(question, suspect);
        }
    }
    mem_free(in_stack.at);
}

/* The most relevant edit of the whole diff, however it may be linked to the stack. A tie says nothing. */
static const struct suspect *best_unlinked(const struct question *question)
{
    const struct edits *edits = question->finder->edits;
    void **slot =
        map_pair_slot(&question->finder->unlinked, (uintptr_t)question->allocating, question->symptom);
    if (*slot)
        return *slot;
    struct suspect *best = *slot = NEW(struct suspect, .kind = SUSPECT_NONE);
    EACH(edited, edits->edited) {
        struct suspect suspect = suspect_outside(question, edited, NULL);
        suspect.score += edits->edited.count == 1 ? ONLY_EDIT : 0;
        suspect.score +=
            suspect.function && (suspect.function->seen[BASE] || suspect.function->seen[HEAD]) ? RAN : 0;
        if (suspect.edit && suspect.score > best->score)
            *best = suspect;
        else if (suspect.edit && suspect.score == best->score &&
                 (!suspect.function || suspect.function != best->function))
            best->edit = NULL;
    }
    return best;
}

static struct suspect suspect_of(const struct search *search, const struct path *path)
{
    const struct signed_site *entry = path->entry;
    const struct change change = *path->line;
    const enum symptom symptom = change.allocs != 0 ? (path->grows ? SYMPTOM_GROWTH : SYMPTOM_COUNTS)
                                                    : (change.bytes != 0 ? SYMPTOM_SIZES : SYMPTOM_LIFETIMES);
    struct question question = {
        search->finder, symptom,
        .allocating = frame_edit_of(search->finder->edits, entry->side, cursor_source(entry->cursor))};
    consider_frames(&question, search, path);
    consider(&question, *best_unlinked(&question));
    question.best.symptom = question.symptom;
    return question.best;
}

/* The share of the window's change that a path makes, summed over the axes that are explained. */
static long double share_of(const struct blame *blame, const struct path *path)
{
    long double share = 0;
    EACH_SITE_AXIS(axis)
        if (blame->explains[axis])
            share += blame_towards(blame, path->change, axis) /
                     fabsl(blame_value(blame, change_on(blame->total, axis)));
    return share;
}

/* An edit that makes more of something also fills containers later on, in stacks that it has no link to. */
static void follow_leading_edit(const struct search *search)
{
    const struct path *leader = NULL;
    EACH(path, search->list)
        if ((*path)->suspect.score > CHANGED_WINDOW && (*path)->suspect.function &&
            share_of(search->sites->blame, *path) > (leader ? share_of(search->sites->blame, leader) : 0))
            leader = *path;
    EACH(path, search->list)
        if (leader && (*path)->suspect.score < CHANGED_WINDOW &&
            (*path)->suspect.function != leader->suspect.function)
            (*path)->suspect = (struct suspect){SUSPECT_ELSEWHERE, leader->suspect.edit,
                                                leader->suspect.function, .score = CHANGED_WINDOW};
}

struct cursor suspect_cursor(const struct signed_site *entry)
{
    if (!entry->suspect->frame)
        return entry->cursor;
    struct cursor cursor = skip_libraries(signed_site_innermost(entry));
    for (unsigned i = 0; i < entry->suspect->position; i++)
        cursor = skip_libraries(cursor_next(cursor));
    return cursor;
}

const struct edit *suspect_edit(struct suspect_finder *finder, const struct signed_site *entry)
{
    if (entry->suspect->kind != SUSPECT_IN_STACK)
        return entry->suspect->edit;
    const struct source_frame *source = cursor_source(suspect_cursor(entry)),
                              *blamed =
                                  cursor_source(cursor_blamed(entry->cursor.stack_table, entry->site->stack));
    const struct question question = {finder, entry->suspect->symptom,
                                      .allocating = frame_edit_of(finder->edits, entry->side, blamed)};
    const struct edit *edit =
        suspect_inside(&question, &(struct walk){.source = source,
                                                 .frame = frame_edit_of(finder->edits, entry->side, source)})
            .edit;
    return edit ? edit : entry->suspect->edit;
}

void suspects_find(struct suspect_finder *finder, struct signed_sites *sites)
{
    static const struct suspect none = {.kind = SUSPECT_NONE};
    if (!finder->edits || sites->base_has_no_callers) {
        EACH(entry, sites->list)
            entry->suspect = &none;
        return;
    }
    struct search search = {finder, .sites = sites};
    EACH(entry, sites->list)
        add_entry(&search, entry);
    bool any_changed = false;
    EACH(path, search.list)
        any_changed |= (*path)->is_changed =
            has_changed(&search, (*path)->change) && has_changed(&search, *(*path)->line);
    EACH(path, search.list)
        if (any_changed)
            add_to_calls(&search, *path);
    EACH(path, search.list)
        if ((*path)->is_changed)
            (*path)->suspect = suspect_of(&search, *path);
    follow_leading_edit(&search);
    EACH(entry, sites->list) {
        const struct path *path = (const struct path *)entry->suspect;
        if (!path->is_changed)
            entry->suspect = NULL;
        else if (path->suspect.kind == SUSPECT_IN_STACK && path->suspect.is_beneath)
            entry->cursor = suspect_cursor(entry);
    }
    mem_free(search.list.at);
}
