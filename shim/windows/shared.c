#include "windows/shared.h"

#include "base/config.h"
#include "base/memory.h"
#include "count/peak.h"
#include "windows/local.h"

#include <string.h>

/* The open entry of an all-thread window. Spans are reused, along with their snapshots. */
struct span {
    struct span *next;
    struct window *window;
    struct table starts; /* each thread's counts at the opening */
    uint32_t depth;
    uint64_t ops, start_ns;
    const struct thread *opener; /* whose pauses stop the clock; NULL once it is gone */
    int64_t start_net, high;
    bool has_peak;
};

const struct window_set *shared_open_set;

static struct {
    struct span *open, *spare;
    struct table sets;
} shared;

static const struct window_set *set_with(const struct window_set *rest, const struct window *window)
{
    struct window_set *set = table_find(&shared.sets, (uintptr_t)rest, (uintptr_t)window);
    if (!set && (set = arena_alloc(sizeof *set))) {
        *set = (struct window_set){rest, &window->destination};
        table_put(&shared.sets, (uintptr_t)rest, (uintptr_t)window, set);
    }
    return set;
}

static void publish_open_set(void)
{
    if (config.stacks == STACKS_OFF)
        return;
    const struct window_set *set = NULL;
    for (const struct span *span = shared.open; span; span = span->next)
        set = set_with(set, span->window);
    PUBLISH(shared_open_set, set);
}

/* Brings the open spans' peaks up to date, and returns whether they can be known, with the present net.
 * A signal may have interrupted the one thread in the middle of raising its peak. */
static bool follow_peak(struct thread *caller, int64_t *net)
{
    const bool known = config.peak || (caller && threads_only_one());
    int64_t high = 0;
    *net = 0;
    if (config.peak) {
        *net = OBSERVE(peak_of_windows.net);
        high = higher(*net, __atomic_exchange_n(&peak_of_windows.high, *net, __ATOMIC_RELAXED));
    } else if (known) {
        local_restart_high(caller);
        *net = counters_net(caller->counting);
        high = caller->span_high;
        caller->span_high = *net;
    }
    for (struct span *span = shared.open; span; span = span->next) {
        span->high = higher(span->high, high);
        span->has_peak &= known;
    }
    return known;
}

static uint64_t span_clock(const struct span *span)
{
    return span->opener ? local_clock(span->opener) : clock_ns();
}

/* A thread that came after the opening starts from zero. */
static struct counts *start_of(struct span *span, const struct thread *thread)
{
    static struct counts nowhere;
    struct counts *start = table_find(&span->starts, (uintptr_t)thread, 0);
    if (!start && (start = arena_alloc(sizeof *start)))
        table_put(&span->starts, (uintptr_t)thread, 0, start);
    return start ? start : &nowhere;
}

static struct counts since_start(struct span *span, const struct thread *thread)
{
    return counts_since(counters_snapshot(thread->counting), *start_of(span, thread));
}

void shared_begin(struct window *window, struct thread *caller)
{
    if (window->span) {
        window->span->depth++;
        return;
    }
    struct span *span = shared.spare;
    if (span)
        shared.spare = span->next;
    else if (!(span = arena_alloc(sizeof *span)))
        return;
    *span = (struct span){
        .next = shared.open, .window = window, .starts = span->starts, .depth = 1, .opener = caller};
    span->has_peak = follow_peak(caller, &span->start_net);
    span->high = span->start_net;
    window->span = shared.open = span;
    publish_open_set();
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        *start_of(span, thread) = counters_snapshot(thread->counting);
    span->start_ns = span_clock(span);
}

static void credit(struct span *span, struct thread *thread)
{
    const struct totals part = {.counts = since_start(span, thread)};
    struct tally *tally =
        counts_any(part.counts) || thread->pauses > 0 ? window_tally(span->window, thread) : NULL;
    /* A thread window of the same name is misuse, and its tallies belong to their threads. */
    if (tally && span->window->scope == SCOPE_ALL)
        tally_add(tally, &part);
}

/* An entry's figures, less the counts. */
static struct totals measure(struct span *span, struct thread *caller)
{
    const uint64_t now = span_clock(span);
    int64_t net;
    follow_peak(caller, &net);
    return (struct totals){.ops = span->ops,
                           .entries = 1,
                           .ns = now - span->start_ns,
                           .peak = span->has_peak ? span->high - span->start_net : PEAK_UNKNOWN};
}

struct totals shared_so_far(const struct window *window, struct thread *caller)
{
    struct totals totals = measure(window->span, caller);
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        totals.counts = counts_sum(totals.counts, since_start(window->span, thread));
    return totals;
}

void shared_end(struct window *window, struct thread *caller, uint64_t ops)
{
    struct span *span = window->span;
    const char *misuse = ops_misuse(ops);
    if (misuse)
        window_misuse(window, misuse);
    else
        span->ops += ops;
    if (--span->depth > 0)
        return;

    const struct totals measured = measure(span, caller);
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        credit(span, thread);
    window->base = totals_sum(window->base, &measured);
    window->span = NULL;
    window_mark_changed(window);

    struct span **link = &shared.open;
    while (*link != span)
        link = &(*link)->next;
    *link = span->next;
    span->next = shared.spare;
    shared.spare = span;
    publish_open_set();
}

bool shared_misuse_all(const char *misuse)
{
    for (const struct span *span = shared.open; span; span = span->next)
        window_misuse(span->window, misuse);
    return shared.open;
}

void shared_retire(struct thread *thread)
{
    for (struct span *span = shared.open; span; span = span->next) {
        credit(span, thread);
        *start_of(span, thread) = (struct counts){0};
        if (span->opener == thread) {
            span->start_ns += thread->paused_ns;
            span->opener = NULL;
        }
    }
}

void shared_reset(void)
{
    memset(&shared, 0, sizeof shared);
    shared_open_set = NULL;
    peak_of_process = peak_of_windows = (struct peak){0};
}
