/* Adds up a window's figures by stack, tests each stack for each pattern, and adds up the matches by line.
 * The tests err towards silence: a finding that is wrong costs its reader more than one that is missing. */
#include "explain/profile/findings.h"

#include "explain/profile/lines.h"

enum {
    LEAST_COUNT = 8,    /* a smaller saving is not worth a finding */
    SMALL_BLOCK = 4096, /* bytes; temporaries may be larger only if they are all of one size */
    LEAST_LEAK_OPS = 4, /* fewer cannot show growth */
};

/* One stack in one window, over all threads and processes. */
struct stack_figures {
    uint32_t stack;
    int64_t allocs, bytes, temporary, reallocs, smallest, largest;
    struct lifetimes lifetimes;
    bool may_be_freed_later;       /* one of its processes did not exit */
    int64_t early_gain, late_gain; /* in bytes held, over the first and the last third of the timeline */
};

struct stacks {
    VECTOR(struct stack_figures) figures;
    struct map numbers;
};

static struct stack_figures *figures_of(struct stacks *stacks, uint32_t stack)
{
    void **slot = map_pair_slot(&stacks->numbers, stack, 0);
    if (!*slot) {
        PUSH(stacks->figures, (struct stack_figures){stack, .smallest = INT64_MAX});
        *slot = (void *)(uintptr_t)stacks->figures.count;
    }
    return &stacks->figures.at[(uintptr_t)*slot - 1];
}

static void add_site(struct stacks *stacks, const struct window_part *part, const struct site_group *group,
                     size_t index)
{
    const struct site *site = &group->sites.at[index];
    const struct lifetimes *more = &group->lifetimes.at[index];
    struct stack_figures *sum = figures_of(stacks, site->stack);
    sum->allocs += site->allocs;
    sum->bytes += site->bytes;
    sum->temporary += site->temporary;
    sum->reallocs += site->reallocs;
    sum->lifetimes.unfreed += more->unfreed;
    sum->lifetimes.unfreed_bytes += more->unfreed_bytes;
    sum->lifetimes.passed_on += more->passed_on;
    sum->lifetimes.grown += more->grown;
    sum->lifetimes.copied += more->copied;
    /* A site's ops are those of its innermost window, which its group lists first. */
    if (group->windows.count > 0 && group->windows.at[0] == part->id)
        sum->lifetimes.ops += more->ops;
    sum->may_be_freed_later |= part->image->ending.kind != END_EXIT;
    if (site->allocs > 0) {
        const struct size_summary sizes = site_sizes(site, group);
        sum->smallest = sizes.smallest < sum->smallest ? sizes.smallest : sum->smallest;
        sum->largest = sizes.largest > sum->largest ? sizes.largest : sum->largest;
    }
}

static void add_gains(struct stacks *stacks, const struct heap_history *history)
{
    const int64_t total = history->points.at[history->points.count - 1].bytes;
    size_t next = 0;
    for (const struct heap_point *point = history->points.at + 1; next < history->changes.count; point++)
        for (; next < point->change_end; next++) {
            const struct held_change *change = &history->changes.at[next];
            if (point->bytes <= total / 3)
                figures_of(stacks, change->stack)->early_gain += change->bytes;
            else if (point[-1].bytes >= total - total / 3)
                figures_of(stacks, change->stack)->late_gain += change->bytes;
        }
}

/* A cache that fills once also never frees, so the stack must be seen to go on allocating. With many entries,
 * it must do so over most of the ops. With one long entry, it must gain both early and late; and if little
 * else is allocated, that says nothing about when, so the count must be a multiple of the ops. */
static bool leaks_with_ops(const struct stack_figures *sum, const struct window *window)
{
    const int64_t ops = window->figures.ops, unfreed = sum->lifetimes.unfreed;
    if (sum->may_be_freed_later || ops < LEAST_LEAK_OPS || unfreed < LEAST_LEAK_OPS)
        return false;
    const bool frees_none = unfreed == sum->allocs;
    if (sum->lifetimes.ops >= ops - ops / 4)
        return frees_none || unfreed >= ops;
    const struct heap_history *history = window_history(window);
    return history && history->ops >= LEAST_LEAK_OPS && sum->early_gain > 0 && sum->late_gain > 0 &&
           (unfreed % ops == 0 || (frees_none && sum->bytes <= window->figures.bytes / 2));
}

/* What curing one kind of pattern would save at a stack. */
static int64_t saving(enum finding_kind kind, const struct stack_figures *sum, const struct window *window)
{
    const bool is_bounded = sum->largest <= SMALL_BLOCK || sum->smallest == sum->largest;
    const int64_t scratch = sum->temporary - sum->lifetimes.passed_on;
    switch (kind) {
    case FINDING_TEMPORARY:
        /* Where most blocks live on, the few that do not are chance. */
        return is_bounded && sum->reallocs == 0 && scratch > sum->allocs / 2 ? scratch : 0;
    case FINDING_REALLOC:
        return sum->lifetimes.grown;
    case FINDING_COPY:
        /* Replacing blocks by others of random sizes looks like growth less than half of the time. */
        return sum->lifetimes.copied > sum->allocs / 2 ? sum->lifetimes.copied : 0;
    default:
        return leaks_with_ops(sum, window) ? sum->lifetimes.unfreed : 0;
    }
}

static bool is_same(const struct finding *a, const struct finding *b)
{
    const struct source_frame *first = cursor_source(a->cursor), *second = cursor_source(b->cursor);
    return a->kind == b->kind && first->function == second->function && first->line == second->line;
}

/* Keeps `found` in order. Of equal findings, the earlier stays ahead. */
static void consider(findings *found, const struct finding *finding)
{
    size_t place = 0;
    while (place < found->count && !is_same(&found->at[place], finding))
        place++;
    if (place == found->count && found->count < FINDINGS_LIMIT)
        PUSH(*found, (struct finding){0});
    place -= place == found->count;
    if (found->at[place].count >= finding->count)
        return;
    for (; place > 0 && found->at[place - 1].count < finding->count; place--)
        found->at[place] = found->at[place - 1];
    found->at[place] = *finding;
}

static void add_stack(struct finding *finding, const struct stack_figures *sum, int64_t count,
                      struct cursor cursor)
{
    if (count > finding->stack_count) {
        finding->cursor = cursor;
        finding->stack = sum->stack;
        finding->stack_count = count;
    }
    finding->count += count;
    finding->allocs += sum->allocs;
    finding->largest = sum->largest > finding->largest ? sum->largest : finding->largest;
    if (finding->kind == FINDING_LEAK)
        finding->bytes += sum->lifetimes.unfreed_bytes;
}

static void find_kind(findings *found, enum finding_kind kind, const struct stacks *stacks,
                      const struct run *run, const struct window *window)
{
    struct lines lines = {.stack_table = &run->stack_table};
    findings by_line = {0};
    EACH(sum, stacks->figures) {
        const int64_t count = saving(kind, sum, window);
        if (count <= 0)
            continue;
        const struct cursor cursor = cursor_blamed(&run->stack_table, sum->stack);
        const size_t number = lines_number_at(&lines, cursor);
        while (number >= by_line.count)
            PUSH(by_line, (struct finding){kind, window, .bytes = kind == FINDING_LEAK ? 0 : UNKNOWN});
        add_stack(&by_line.at[number], sum, count, cursor);
    }
    EACH(finding, by_line)
        if (finding->count >= LEAST_COUNT || kind == FINDING_LEAK)
            consider(found, finding);
    mem_free(by_line.at);
    lines_free(&lines);
}

void findings_add_window(findings *found, const struct run *run, const struct window *window)
{
    if (window->problem || window->figures.allocs == 0)
        return;
    struct stacks stacks = {0};
    EACH(part, window->parts)
        EACH(group, (*part)->groups)
            for (size_t i = 0; i < (*group)->lifetimes.count; i++)
                add_site(&stacks, *part, *group, i);
    const struct heap_history *history = window_history(window);
    if (history && history->ops >= LEAST_LEAK_OPS)
        add_gains(&stacks, history);
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        find_kind(found, kind, &stacks, run, window);
    mem_free(stacks.figures.at);
    map_free(&stacks.numbers);
}
