/* Takes a snapshot of every thread's counters when a window opens, and subtracts it when the window closes.
 */
#include "windows/all_threads.h"

#include "base/memory.h"
#include "count/peak.h"
#include "runtime/config.h"
#include "windows/one_thread.h"

#include <string.h>

/* The open entry of an all-thread window. Entries are reused, along with their snapshots. */
struct open_entry {
    struct open_entry *next;
    struct window *window;
    struct table starts; /* each thread's counts at the opening */
    uint32_t depth;
    uint64_t ops, start_ns;
    const struct thread *opener; /* whose pauses stop the clock; NULL once it is gone */
    int64_t start_net, high;
    bool has_peak;
    struct heap_watch watch;
};

const struct window_set *all_threads_open_set;
const struct thread *all_threads_paused_by_shim;

static struct {
    struct open_entry *open, *spare;
    struct table sets;
} state;

static const struct window_set *set_with(const struct window_set *rest, const struct window *window)
{
    struct window_set *set = table_find(&state.sets, (uintptr_t)rest, (uintptr_t)window);
    if (!set && (set = arena_alloc(sizeof *set))) {
        *set = (struct window_set){rest, &window->target};
        table_put(&state.sets, (uintptr_t)rest, (uintptr_t)window, set);
    }
    return set;
}

static void publish_open_set(void)
{
    if (config.stacks == STACKS_OFF)
        return;
    const struct window_set *set = NULL;
    for (const struct open_entry *entry = state.open; entry; entry = entry->next)
        set = set_with(set, entry->window);
    STORE_RELEASE(all_threads_open_set, set);
}

/* Brings the open entries' peaks up to date, and returns whether they can be known, with the present net.
 * A signal may have interrupted the one thread in the middle of raising its peak. */
static bool follow_peak(struct thread *caller, int64_t *net)
{
    const bool known = config.peak || (caller && threads_only_one());
    int64_t high = 0;
    *net = 0;
    if (config.peak) {
        *net = LOAD_ACQUIRE(peak_of_windows.net);
        high = higher(*net, __atomic_exchange_n(&peak_of_windows.high, *net, __ATOMIC_RELAXED));
    } else if (known) {
        one_thread_restart_high(caller);
        *net = counters_net(caller->counting);
        high = caller->all_threads_high;
        caller->all_threads_high = *net;
    }
    for (struct open_entry *entry = state.open; entry; entry = entry->next) {
        entry->high = higher(entry->high, high);
        entry->has_peak &= known;
    }
    return known;
}

static uint64_t entry_clock(const struct open_entry *entry)
{
    return entry->opener ? one_thread_clock(entry->opener) : clock_ns();
}

/* A thread that came after the opening starts from zero. */
static struct counts *start_of(struct open_entry *entry, const struct thread *thread)
{
    static struct counts nowhere;
    struct counts *start = table_find(&entry->starts, (uintptr_t)thread, 0);
    if (!start && (start = arena_alloc(sizeof *start)))
        table_put(&entry->starts, (uintptr_t)thread, 0, start);
    return start ? start : &nowhere;
}

static struct counts since_start(struct open_entry *entry, const struct thread *thread)
{
    return counts_since(counters_snapshot(thread->counting), *start_of(entry, thread));
}

void all_threads_begin(struct window *window, struct thread *caller)
{
    if (window->entry) {
        window->entry->depth++;
        return;
    }
    struct open_entry *entry = state.spare;
    if (entry)
        state.spare = entry->next;
    else if (!(entry = arena_alloc(sizeof *entry)))
        return;
    *entry = (struct open_entry){
        .next = state.open, .window = window, .starts = entry->starts, .depth = 1, .opener = caller};
    entry->has_peak = follow_peak(caller, &entry->start_net);
    entry->high = entry->start_net;
    heap_log_watch_all(&entry->watch);
    window->entry = state.open = entry;
    publish_open_set();
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        *start_of(entry, thread) = counters_snapshot(thread->counting);
    entry->start_ns = entry_clock(entry);
}

static void add_thread_counts(struct open_entry *entry, struct thread *thread)
{
    const struct totals share = {.counts = since_start(entry, thread)};
    const bool is_paused = thread->pauses > 0 && thread != all_threads_paused_by_shim;
    struct window_part *part =
        counts_any(share.counts) || is_paused ? window_obtain_part(entry->window, thread) : NULL;
    /* If the name was first begun for one thread, that is misuse. Its parts are then written by their own
     * threads without the lock, and must be left alone. */
    if (part && entry->window->scope == SCOPE_ALL)
        window_part_add(part, &share);
}

/* Returns an entry's figures other than its counts. */
static struct totals measure(struct open_entry *entry, struct thread *caller)
{
    const uint64_t now = entry_clock(entry);
    int64_t net;
    follow_peak(caller, &net);
    return (struct totals){.ops = entry->ops,
                           .entries = 1,
                           .ns = now - entry->start_ns,
                           .peak = entry->has_peak
                                       ? heap_log_peak(&entry->watch, entry->high - entry->start_net)
                                       : PEAK_UNKNOWN};
}

struct totals all_threads_so_far(const struct window *window, struct thread *caller)
{
    struct totals totals = measure(window->entry, caller);
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        totals.counts = counts_sum(totals.counts, since_start(window->entry, thread));
    return totals;
}

static void close_entry(struct window *window, struct thread *caller)
{
    struct open_entry *entry = window->entry;
    const struct totals measured = measure(entry, caller);
    heap_log_unwatch(&entry->watch, window->target.best, measured.peak, measured.ops);
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        add_thread_counts(entry, thread);
    window->base = totals_sum(window->base, &measured);
    window->entry = NULL;
    window_mark_changed(window);

    struct open_entry **link = &state.open;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    entry->next = state.spare;
    state.spare = entry;
    publish_open_set();
}

void all_threads_end(struct window *window, struct thread *caller, uint64_t ops)
{
    const char *misuse = ops_misuse(ops);
    if (misuse)
        window_misuse(window, misuse);
    else
        window->entry->ops += ops;
    if (--window->entry->depth == 0)
        close_entry(window, caller);
}

void all_threads_backdate(const struct window *window)
{
    struct open_entry *entry = window->entry;
    for (const struct thread *thread = threads_first(); entry && thread; thread = thread->next)
        *start_of(entry, thread) = (struct counts){0};
    if (entry)
        entry->start_net = 0;
}

void all_threads_discount(const struct window *window, const struct thread *thread, struct counts counts)
{
    struct counts *start = start_of(window->entry, thread);
    *start = counts_sum(*start, counts);
}

void all_threads_close_for_end(void)
{
    /* An entry that is opened again goes to the front of the list, so the loop does not meet it twice. */
    for (struct open_entry *entry = state.open, *later; entry; entry = later) {
        later = entry->next;
        struct window *window = entry->window;
        const uint32_t depth = entry->depth;
        if (!window->ends_with_process)
            continue;
        close_entry(window, tls.thread);
        all_threads_begin(window, tls.thread);
        if (window->entry)
            window->entry->depth = depth;
    }
}

const uint32_t *all_threads_open_ids(void)
{
    if (!state.open || (tls.thread && tls.thread->pauses > 0 && tls.thread != all_threads_paused_by_shim))
        return NULL;
    size_t count = 0;
    for (const struct open_entry *entry = state.open; entry; entry = entry->next)
        count++;
    uint32_t *ids = arena_alloc((count + 1) * sizeof *ids), *id = ids;
    for (const struct open_entry *entry = state.open; entry && ids; entry = entry->next)
        *id++ = entry->window->id;
    return ids;
}

bool all_threads_misuse_all(const char *misuse)
{
    for (const struct open_entry *entry = state.open; entry; entry = entry->next)
        window_misuse(entry->window, misuse);
    return state.open;
}

void all_threads_retire(struct thread *thread)
{
    for (struct open_entry *entry = state.open; entry; entry = entry->next) {
        add_thread_counts(entry, thread);
        *start_of(entry, thread) = (struct counts){0};
        if (entry->opener == thread) {
            entry->start_ns += thread->paused_ns;
            entry->opener = NULL;
        }
    }
}

void all_threads_reset(void)
{
    memset(&state, 0, sizeof state);
    all_threads_open_set = NULL;
    peak_of_process = peak_of_windows = (struct peak){0};
}
