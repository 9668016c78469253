/* An edited wrapper is responsible if most of the lines that call it changed, and their own edits are no
 * better an explanation. */
#include "explain/blame/origins/edited_wrappers.h"

#include "explain/blame/line_pairs.h"
#include "explain/blame/origins/frame_edits.h"

/* This many edited callers are unlikely to have each changed for a reason of its own. */
enum { CALLERS_FOR_CERTAINTY = 3 };

struct wrapper {
    const struct function *function;
    size_t lines, changed_lines;
    bool has_unedited_caller; /* among the lines that changed */
    VECTOR(struct signed_site) taken;
};

struct survey {
    const struct signed_sites *sites;
    struct edits *edits;
    struct map by_function;
    VECTOR(struct wrapper *) wrappers;
};

/* The innermost edited wrapper beneath an entry's cursor, or past the end. */
static struct cursor edited_wrapper(const struct survey *survey, const struct signed_site *entry)
{
    const struct source_frame *own = cursor_source(entry->cursor);
    for (struct cursor at = signed_site_innermost(entry); at.stack && cursor_source(at) != own;
         at = cursor_next(at))
        if (cursor_source(at)->is_wrapper && !cursor_source(at)->function->is_skipped &&
            frame_edit_of(survey->edits, entry->side, cursor_source(at))->state != UNEDITED)
            return at;
    return (struct cursor){0};
}

static struct wrapper *wrapper_of(struct survey *survey, struct site_range line)
{
    for (enum side side = SIDES; side-- > 0;) {
        const struct signed_site *entry = site_range_heaviest(line, side);
        const struct source_frame *source = entry ? cursor_source(edited_wrapper(survey, entry)) : NULL;
        if (!source)
            continue;
        void **slot = map_pair_slot(&survey->by_function, source->function->index, 0);
        if (!*slot) {
            *slot = NEW(struct wrapper, .function = source->function);
            PUSH(survey->wrappers, *slot);
        }
        return *slot;
    }
    return NULL;
}

static void count_lines(struct survey *survey, const struct function_group *group)
{
    const line_pairs pairs = line_pairs_list(survey->sites, group->range);
    EACH(pair, pairs) {
        struct wrapper *wrapper = wrapper_of(survey, pair->range);
        if (!wrapper)
            continue;
        wrapper->lines++;
        /* A line that only one side runs says nothing of what the wrapper does to each call. */
        if (change_is_zero_but_for_peak(pair->change) || !site_range_heaviest(pair->range, BASE) ||
            !site_range_heaviest(pair->range, HEAD))
            continue;
        const struct signed_site *entry = pair->range.at;
        wrapper->changed_lines++;
        wrapper->has_unedited_caller |=
            frame_edit_of(survey->edits, entry->side, cursor_source(entry->cursor))->evidence ==
            EVIDENCE_NONE;
    }
    mem_free(pairs.at);
}

static bool is_responsible(const struct wrapper *wrapper)
{
    return wrapper && 2 * wrapper->changed_lines > wrapper->lines &&
           (wrapper->has_unedited_caller || wrapper->changed_lines >= CALLERS_FOR_CERTAINTY);
}

static void take_lines(struct survey *survey, struct function_group *group)
{
    const line_pairs pairs = line_pairs_list(survey->sites, group->range);
    size_t kept = 0;
    EACH(pair, pairs) {
        struct wrapper *wrapper = wrapper_of(survey, pair->range);
        for (size_t i = 0; i < pair->range.count; i++) {
            struct signed_site entry = pair->range.at[i];
            if (!is_responsible(wrapper)) {
                group->range.at[kept++] = entry;
                continue;
            }
            const struct cursor inner = edited_wrapper(survey, &entry);
            if (inner.stack && cursor_source(inner)->function == wrapper->function)
                entry.cursor = inner;
            PUSH(wrapper->taken, entry);
        }
    }
    group->range.count = kept;
    group->change = signed_sites_sum(survey->sites, group->range);
    mem_free(pairs.at);
}

static bool has_edited_wrapper(const struct survey *survey)
{
    EACH(entry, survey->sites->list)
        if (edited_wrapper(survey, entry).stack)
            return true;
    return false;
}

void edited_wrappers_regroup(const struct signed_sites *sites, function_groups *groups)
{
    struct survey survey = {sites, .edits = sites->edits};
    if (!survey.edits || !has_edited_wrapper(&survey))
        return;
    EACH(group, *groups)
        count_lines(&survey, group);
    EACH(group, *groups)
        take_lines(&survey, group);
    EACH(each, survey.wrappers) {
        const struct site_range range = {(*each)->taken.at, (*each)->taken.count};
        PUSH(*groups,
             (struct function_group){(*each)->function, range, signed_sites_sum(sites, range), true});
    }
    map_free(&survey.by_function);
}
