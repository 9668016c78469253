/* The innermost frame that the diff touches is responsible, unless the stacks show that an edited line
 * further out is: the inner one allocates as before for other callers, or the outer one is a new call. */
#include "explain/blame/origins/suspects.h"

/* How many frames are searched for a call of an edited function that has returned. */
enum { CALLERS_SEARCHED = 8 };

/* An edit this many callers out, and not on the calling line, says less than an edited function that the code
 * further in calls. */
enum { DISTANT_CALLER = 3 };

/* The entries whose innermost edited frame is one line, and whose next edited line is one line, or none. */
struct path {
    struct change change;
    bool is_on[SIDES];
    bool *inner_is_cleared; /* shared by the paths through the inner line */
};

struct trace {
    struct cursor inner, outer; /* either may be past the end */
    struct path *path;
};

struct search {
    const struct signed_sites *sites;
    struct edits *edits;
    struct map paths, cleared;
    struct map by_members; /* what sharing_members found, by frame and concern */
};

static const struct frame_edit *edit_at(const struct search *search, enum side side, struct cursor cursor)
{
    return frame_edit_of(search->edits, side, cursor_source(cursor));
}

static struct cursor next_with(const struct search *search, enum side side, struct cursor cursor,
                               enum evidence evidence)
{
    while (cursor.stack && edit_at(search, side, cursor)->evidence < evidence)
        cursor = cursor_skip_wrappers(cursor_next(cursor));
    return cursor;
}

/* The same on both sides for a line. A function's edited lines all share one. */
static uint64_t line_identity(const struct search *search, enum side side, struct cursor cursor)
{
    if (!cursor.stack)
        return UINT64_MAX;
    return (uint64_t)cursor_source(cursor)->function->index << 32 |
           (uint32_t)edit_at(search, side, cursor)->head_line;
}

static struct trace trace_entry(struct search *search, struct signed_site *entry)
{
    const enum side side = entry->side;
    struct trace trace = {.inner = next_with(search, side, entry->cursor, EVIDENCE_WEAK)};
    if (!trace.inner.stack)
        return trace;
    trace.outer = next_with(search, side, cursor_caller(trace.inner), EVIDENCE_STRONG);
    const uint64_t inner = line_identity(search, side, trace.inner);
    void **slot = map_pair_slot(&search->paths, inner, line_identity(search, side, trace.outer));
    if (!*slot) {
        void **cleared = map_pair_slot(&search->cleared, inner, 0);
        *cleared = *cleared ? *cleared : NEW(bool, false);
        *slot = NEW(struct path, .inner_is_cleared = *cleared);
    }
    trace.path = *slot;
    trace.path->is_on[side] = true;
    trace.path->change =
        change_sum(trace.path->change, signed_sites_sum(search->sites, (struct site_range){entry, 1}));
    return trace;
}

static bool is_on_both_sides(const struct path *path)
{
    return path->is_on[BASE] && path->is_on[HEAD];
}

static struct cursor responsible_frame(const struct search *search, enum side side, const struct trace *trace)
{
    const bool is_new_call =
        !is_on_both_sides(trace->path) && edit_at(search, side, trace->inner)->evidence == EVIDENCE_WEAK;
    return trace->outer.stack && (*trace->path->inner_is_cleared || is_new_call) ? trace->outer
                                                                                 : trace->inner;
}

static const struct function *anchor_of(const struct search *search, enum side side, struct cursor cursor)
{
    if (edit_at(search, side, cursor)->state != ONE_SIDED)
        return NULL;
    while (cursor.stack && edit_at(search, side, cursor)->state != EDITED)
        cursor = cursor_caller(cursor);
    return cursor.stack ? cursor_source(cursor)->function : NULL;
}

/* The edited function that one of the first `count` callers calls, though it is in no stack. */
static const struct edited_definition *edited_callee(const struct search *search,
                                                     const struct signed_site *entry, unsigned count)
{
    struct cursor cursor = entry->cursor;
    for (unsigned i = 0; i < count && cursor.stack; i++, cursor = cursor_caller(cursor)) {
        const struct edited_definition *callee = edit_at(search, entry->side, cursor)->callee;
        if (callee)
            return callee;
    }
    return NULL;
}

/* Of the edited functions, the one whose edits reach the most members that the allocating function does. For
 * a lifetime, only those whose edits free something take part, and the only one needs nothing in common. */
static const struct edited_definition *sharing_members(struct search *search, const struct signed_site *entry,
                                                       enum concern concern)
{
    const struct frame_edit *frame = edit_at(search, entry->side, entry->cursor);
    void **slot = map_pair_slot(&search->by_members, (uintptr_t)frame, concern);
    if (*slot)
        return *(const struct edited_definition **)*slot;
    const struct edited_definition *best = NULL;
    unsigned best_score = 0;
    EACH(edited, search->edits->edited) {
        if (edited->definition->kind != DEFINES_FUNCTION ||
            (concern == CONCERN_LIFETIMES &&
             !edited_lines_release(search->edits, edited->file, edited->definition)))
            continue;
        const unsigned score = (concern == CONCERN_LIFETIMES) +
                               edited_lines_share_members(search->edits, edited->file, edited->definition,
                                                          frame_edit_body(frame));
        best = score > best_score ? edited : score == best_score ? NULL : best;
        best_score = score > best_score ? score : best_score;
    }
    *slot = NEW(const struct edited_definition *, best);
    return best;
}

/* A function may decide a size and be in no stack. So may one that the compiler folded into its twin. Failing
 * all else, a diff that edits a single definition leaves no other choice. */
static const struct edited_definition *edited_beside(struct search *search, const struct signed_site *entry)
{
    const struct edits *edits = search->edits;
    const struct edited_definition *found = edited_callee(search, entry, CALLERS_SEARCHED);
    if (found || (found = sharing_members(search, entry, CONCERN_REQUESTS)))
        return found;
    return edits->edited.count == 1 && edits->edited.at->definition->kind == DEFINES_FUNCTION
               ? edits->edited.at
               : NULL;
}

static bool is_distant(const struct search *search, const struct signed_site *entry, struct cursor edited)
{
    struct cursor cursor = entry->cursor;
    for (unsigned i = 0; i < DISTANT_CALLER; i++, cursor = cursor_caller(cursor))
        if (cursor.stack && edit_at(search, entry->side, cursor)->evidence != EVIDENCE_NONE)
            return false;
    return edit_at(search, entry->side, edited)->evidence == EVIDENCE_WEAK;
}

/* Where the same blocks are allocated and only their lifetime changed, an edit that frees comes before any
 * other, whether or not it is in the stack. */
static void prefer_release(struct search *search, const struct signed_site *entry, struct suspect *suspect)
{
    for (struct cursor cursor = entry->cursor; cursor.stack; cursor = cursor_caller(cursor))
        if (frame_edit_releases(search->edits, edit_at(search, entry->side, cursor))) {
            *suspect = (struct suspect){cursor, .anchor = anchor_of(search, entry->side, cursor)};
            return;
        }
    const struct edited_definition *beside = sharing_members(search, entry, CONCERN_LIFETIMES);
    if (beside)
        *suspect = (struct suspect){entry->cursor, .beside = beside};
}

static void follow_diff(struct search *search, struct site_range range, struct suspect *suspects)
{
    struct trace *traces = mem_alloc(range.count, sizeof *traces);
    for (size_t i = 0; i < range.count; i++)
        traces[i] = trace_entry(search, &range.at[i]);
    for (size_t i = 0; i < range.count; i++)
        if (traces[i].path && is_on_both_sides(traces[i].path) &&
            change_is_zero_but_for_peak(traces[i].path->change))
            *traces[i].path->inner_is_cleared = true;
    for (size_t i = 0; i < range.count; i++) {
        const enum side side = range.at[i].side;
        if (!traces[i].path) {
            suspects[i].beside = edited_beside(search, &range.at[i]);
            continue;
        }
        const struct cursor cursor = responsible_frame(search, side, &traces[i]);
        if (is_distant(search, &range.at[i], cursor) &&
            (suspects[i].beside = edited_callee(search, &range.at[i], DISTANT_CALLER - 1)))
            continue;
        suspects[i] = (struct suspect){cursor, .anchor = anchor_of(search, side, cursor)};
    }
    mem_free(traces);
    if (concern_of(signed_sites_sum(search->sites, range)) == CONCERN_LIFETIMES)
        for (size_t i = 0; i < range.count; i++)
            prefer_release(search, &range.at[i], &suspects[i]);
}

struct suspect *suspects_find(const struct signed_sites *sites, struct site_range range)
{
    struct suspect *suspects = mem_alloc(range.count, sizeof *suspects);
    for (size_t i = 0; i < range.count; i++)
        suspects[i].cursor = range.at[i].cursor;
    struct search search = {sites, .edits = sites->edits};
    if (search.edits && !sites->base_has_no_callers)
        follow_diff(&search, range, suspects);
    map_free(&search.paths);
    map_free(&search.cleared);
    map_free(&search.by_members);
    return suspects;
}
