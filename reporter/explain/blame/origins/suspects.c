/* Every edit that could have changed a stack gets a score, and the highest wins. A score is:
 *
 *   - the strength of the edit's link to the stack (enum link),
 *   - plus the relevance of its line to the stack's statement (edited_lines.c),
 *   - minus a penalty for the number of callers between the link and the allocation,
 *   - minus a penalty for the share of the window's stacks through the same call that did not change, as in
 *     spectrum-based fault localisation. */
#include "explain/blame/origins/suspects.h"

#include "base/text.h"
#include "load/frames/operation.h"
#include <libiberty/hashtab.h>
#include <string.h>

enum link {
    DIRECT = 45, /* the edit is in the frame's function or constants, or in what its statement names */
    CALLED_BY_FUNCTION = 35, /* it is in a function that another statement of the frame's function calls */
    CHANGED_WINDOW = 35,     /* it is behind more of this window's change than any other edit */
    ONLY_EDIT = 12,          /* the diff edits no other definition */
    RAN = 8,                 /* the edited function is in some stack */
};

enum { LEAST_SCORE = 12, MOST_FOR_DEPTH = 30, MOST_FOR_UNCHANGED = 25, FOR_A_WRAPPER = 10 };

/* Each line that allocates is set against every edit until this many have been rated, to keep the time
 * linear. */
enum { UNLINKED_RATINGS = 250000 };

/* The search for one path's suspect. */
struct search {
    struct suspect_finder *finder;
    enum symptom symptom;
    const struct frame_edit *allocating;
    struct suspect best;
};

static struct search search_for(struct suspect_finder *finder, const struct signed_site *entry)
{
    const struct stack_table *stacks = entry->cursor.stack_table;
    const struct change change = *entry->path->line;
    const bool grows = entry->path->reallocates || operation_grows(stacks, entry->site->stack);
    return (struct search){finder,
                           change.allocs != 0 ? (grows ? SYMPTOM_GROWTH : SYMPTOM_COUNTS)
                                              : (change.bytes != 0 ? SYMPTOM_SIZES : SYMPTOM_LIFETIMES),
                           .allocating =
                               frame_edit_of(finder->edits, entry->side,
                                             cursor_source(cursor_blamed(stacks, entry->site->stack)))};
}

/* Rates a definition's edits against a frame's statement. `frame` is NULL if none leads to the definition. */
static struct rated_edit rate(const struct search *search, const struct source_file *file,
                              const struct definition *definition, const struct frame_edit *frame)
{
    const struct stack_clues clues = {search->symptom, frame ? frame->statement : (struct token_range){0},
                                      frame && frame->function == definition ? frame->line : 0,
                                      search->allocating->statement,
                                      definition_tokens(search->allocating->function)};
    if (!frame)
        return edited_lines_best(search->finder->edits, file, definition, &clues);
    void **slot = map_pair_slot(&search->finder->ratings,
                                (uintptr_t)definition * UINT64_C(0x9e3779b97f4a7c15) + (uintptr_t)frame,
                                (uintptr_t)search->allocating + search->symptom);
    if (!*slot) {
        const struct rated_edit rated = edited_lines_best(search->finder->edits, file, definition, &clues);
        *slot = mem_copy(&rated, sizeof rated);
    }
    return *(const struct rated_edit *)*slot;
}

static struct rated_edit rate_own(const struct search *search, const struct frame_edit *frame)
{
    return frame->function_is_edited ? rate(search, frame->file, frame->function, frame) : frame->bare_line;
}

static void consider(struct search *search, struct suspect suspect, int link)
{
    suspect.score += link;
    if (suspect.edit && suspect.score >= LEAST_SCORE && suspect.score > search->best.score)
        search->best = suspect;
}

static const char *last_word(const char *name)
{
    return strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
}

/* Finds the function with that name, or else the first that has it within some namespace. One that no stack
 * has gets a stand-in, whose index comes from its name, and lies above the table's. */
static const struct function *function_named(struct suspect_finder *finder, const char *name)
{
    typedef VECTOR(const struct function *) function_list;
    const struct function *exact = map_get(&finder->function_table->by_name, name);
    if (exact)
        return exact;
    if (!finder->by_last_word.table)
        EACH(function, finder->function_table->functions) {
            void **slot = map_slot(&finder->by_last_word, last_word((*function)->name));
            *slot = *slot ? *slot : NEW(function_list, 0);
            PUSH(*(function_list *)*slot, *function);
        }
    const function_list *namesakes = map_get(&finder->by_last_word, last_word(name));
    const char *ending = text_format("::%s", name);
    for (uint32_t i = 0; namesakes && i < namesakes->count; i++)
        if (text_ends(namesakes->at[i]->name, ending))
            return namesakes->at[i];
    return NEW(struct function, name, .index = htab_hash_string(name) | 1U << 31);
}

/* The suspect for an edit to a definition that is in no frame. `call` names it, or is NULL. */
static struct suspect suspect_outside(const struct search *search, const struct edited_definition *edited,
                                      const struct call *call)
{
    const struct rated_edit rated = rate(search, edited->file, edited->definition, call ? call->frame : NULL);
    if (edited->definition->kind != DEFINES_FUNCTION)
        return (struct suspect){SUSPECT_DECLARATION, rated.edit, NULL,
                                call && !call->is_beneath ? call : NULL, rated.relevance};
    void **function = map_pair_slot(&search->finder->functions, (uintptr_t)edited, 0);
    if (!*function)
        *function = (void *)function_named(search->finder, edits_full_name(edited->definition));
    return (struct suspect){SUSPECT_ELSEWHERE, rated.edit, *function, NULL, rated.relevance};
}

/* Whether an edited function has a frame of its own up to `last`, and so is judged there. */
static bool is_in_stack(const struct path *path, const struct call *last, const struct definition *definition)
{
    for (const struct call *call = path->calls.at; call <= last && definition->kind == DEFINES_FUNCTION;
         call++)
        if (call->frame->function_is_edited && text_same(call->frame->function->name, definition->name))
            return true;
    return false;
}

static void consider_call(struct search *search, const struct path *path, const struct call *call)
{
    const struct function *function = call->source->function;
    const unsigned unchanged = call->tally->unchanged;
    /* An edit to a wrapper of malloc would change most of what passes through it. */
    if (function->is_skipped || (function->is_wrapper && call->tally->changed <= unchanged))
        return;
    /* If a call allocates as before for any other caller, then a new stack through it is due to its new
     * caller. */
    const unsigned changed =
        path->is_on[BASE] && path->is_on[HEAD] ? call->tally->changed + 1 : unchanged == 0;
    const int penalty = (int)(MOST_FOR_UNCHANGED * unchanged / (changed + unchanged) +
                              MOST_FOR_DEPTH * call->depth / (call->depth + 3)) +
                        (call->source->is_wrapper || call->is_beneath ? FOR_A_WRAPPER : 0);
    const struct rated_edit own = rate_own(search, call->frame);
    consider(search, (struct suspect){SUSPECT_IN_STACK, own.edit, function, call, own.relevance},
             DIRECT - penalty);
    EACH(mention, call->frame->mentions) {
        const struct definition *definition = mention->edited->definition;
        const bool is_direct = mention->is_in_statement || definition->kind != DEFINES_FUNCTION;
        if (!is_in_stack(path, call, definition))
            consider(search, suspect_outside(search, mention->edited, call),
                     (is_direct ? DIRECT : CALLED_BY_FUNCTION) - penalty);
    }
}

/* The most relevant edit of the whole diff, however it may be linked to the stack. A tie gives none. */
static const struct suspect *best_unlinked(const struct search *search)
{
    void **slot = map_pair_slot(&search->finder->unlinked, (uintptr_t)search->allocating, search->symptom);
    if (*slot)
        return *slot;
    struct suspect *best = *slot = NEW(struct suspect, .kind = SUSPECT_NONE);
    if (search->finder->unlinked_ratings > UNLINKED_RATINGS)
        return best;
    search->finder->unlinked_ratings += search->finder->edits->edited.count;
    EACH(edited, search->finder->edits->edited) {
        struct suspect suspect = suspect_outside(search, edited, NULL);
        const struct function *function = suspect.function;
        suspect.score += (search->finder->edits->edited.count == 1 ? ONLY_EDIT : 0) +
                         (function && (function->seen[BASE] || function->seen[HEAD]) ? RAN : 0);
        if (suspect.edit && suspect.score > best->score)
            *best = suspect;
        else if (suspect.edit && suspect.score == best->score && (!function || function != best->function))
            best->edit = NULL;
    }
    return best;
}

/* An edit that makes more of something also fills containers later on, in stacks that it has no link to. */
static void follow_leading_edit(const struct signed_sites *sites, const paths *changed)
{
    const struct suspect *leader = NULL;
    long double largest = 0;
    EACH(path, *changed) {
        const long double share = signed_sites_rank(sites, (*path)->change).towards;
        if (share > largest && (*path)->suspect->score > CHANGED_WINDOW && (*path)->suspect->function) {
            leader = (*path)->suspect;
            largest = share;
        }
    }
    USE_ARENA(sites->scratch);
    EACH(path, *changed)
        if (leader && (*path)->suspect->score < CHANGED_WINDOW &&
            (*path)->suspect->function != leader->function)
            (*path)->suspect =
                NEW(struct suspect, SUSPECT_ELSEWHERE, leader->edit, leader->function, NULL, CHANGED_WINDOW);
}

void suspects_find(struct suspect_finder *finder, struct signed_sites *sites)
{
    if (!finder->edits || sites->base_has_no_callers)
        return;
    const paths changed = paths_find(sites);
    EACH(path, changed) {
        struct search search = search_for(finder, (*path)->entry);
        EACH(call, (*path)->calls)
            consider_call(&search, *path, call);
        consider(&search, *best_unlinked(&search), 0);
        USE_ARENA(sites->scratch);
        (*path)->suspect = mem_copy(&search.best, sizeof search.best);
    }
    follow_leading_edit(sites, &changed);
    EACH(entry, sites->list)
        if (suspect_of(entry) && suspect_of(entry)->call && suspect_of(entry)->call->is_beneath)
            entry->cursor = suspect_cursor(entry);
}

const struct suspect *suspect_of(const struct signed_site *entry)
{
    static const struct suspect without_diff = {.kind = SUSPECT_NONE};
    return entry->path ? entry->path->suspect : &without_diff;
}

struct cursor suspect_cursor(const struct signed_site *entry)
{
    return suspect_of(entry)->call ? path_cursor(entry, suspect_of(entry)->call->position) : entry->cursor;
}

const struct edit *suspect_edit(struct suspect_finder *finder, const struct signed_site *entry)
{
    const struct search search = search_for(finder, entry);
    const struct edit *edit =
        rate_own(&search, frame_edit_of(finder->edits, entry->side, cursor_source(suspect_cursor(entry))))
            .edit;
    return edit ? edit : suspect_of(entry)->edit;
}
