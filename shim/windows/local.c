#include "windows/local.h"

#include "base/lock.h"

struct tally *local_known(const struct thread *thread, const struct name *name)
{
    struct tally *tally;
    for (uintptr_t key = 1; (tally = table_find(&thread->tallies, name->hash, key)); key++)
        if (window_is(tally->window, name))
            break;
    return tally;
}

struct adoption {
    struct thread *thread;
    const struct name *name;
    struct tally *tally;
};

static void adopt(void *arg)
{
    struct adoption *adoption = arg;
    struct thread *thread = adoption->thread;
    struct window *window = window_obtain(adoption->name, SCOPE_THREAD);
    struct tally *tally = window ? window_tally(window, thread) : NULL;
    if (!tally)
        return;
    uintptr_t key = 1;
    for (const struct tally *other; (other = table_find(&thread->tallies, adoption->name->hash, key)); key++)
        if (other == tally)
            break;
    if (table_put(&thread->tallies, adoption->name->hash, key, tally))
        adoption->tally = tally;
}

struct tally *local_tally(struct thread *thread, const struct name *name)
{
    struct tally *tally = local_known(thread, name);
    if (LIKELY(tally && tally->used && !name->misuse))
        return tally;
    struct adoption adoption = {thread, name, NULL};
    lock_run(adopt, &adoption);
    return adoption.tally;
}

uint64_t local_clock(const struct thread *thread)
{
    return (thread->pauses > 0 ? thread->pause_began_ns : clock_ns()) - thread->paused_ns;
}

void local_restart_high(struct thread *thread)
{
    struct counters *counters = thread->counting;
    thread->high = threads_high(thread);
    thread->span_high = higher(thread->span_high, counters_high(counters));
    if (thread->innermost)
        thread->innermost->high = higher(thread->innermost->high, counters_high(counters));
    counters->room = 0;
}

void local_open(struct tally *tally)
{
    struct thread *thread = tally->thread;
    local_restart_high(thread);
    tally->high = counters_net(thread->counting);
    tally->start = counters_snapshot(thread->counting);
    tally->ops = 0;
    tally->inner = NULL;
    tally->outer = thread->innermost;
    if (tally->outer)
        tally->outer->inner = tally;
    thread->innermost = tally;
    thread->context = NULL;
    if (UNLIKELY(++thread->open_windows > WINDOW_OPEN_LIMIT))
        window_misuse(tally->window, "more than 4096 windows were open on its thread");
    PUBLISH(tally->depth, 1);
    tally->start_ns = local_clock(thread);
}

struct totals local_so_far(const struct tally *tally)
{
    const struct thread *thread = tally->thread;
    const uint64_t now = local_clock(thread);
    /* Every window that opened later lies wholly inside this one. */
    int64_t high = counters_high(thread->counting);
    for (const struct tally *within = tally; within; within = within->inner)
        high = higher(high, within->high);
    return (struct totals){.counts = counts_since(counters_snapshot(thread->counting), tally->start),
                           .ops = tally->ops,
                           .entries = 1,
                           .ns = now - tally->start_ns,
                           .peak = high - counts_net(tally->start)};
}

struct totals local_close(struct tally *tally)
{
    const struct totals measured = local_so_far(tally);
    struct thread *thread = tally->thread;
    if (tally->outer) {
        tally->outer->high = higher(tally->outer->high, tally->high);
        tally->outer->inner = tally->inner;
    }
    *(tally->inner ? &tally->inner->outer : &thread->innermost) = tally->outer;
    thread->open_windows--;
    thread->context = NULL;
    PUBLISH(tally->depth, 0);
    return measured;
}

void local_begin(struct tally *tally)
{
    if (tally->depth > 0)
        tally->depth++;
    else
        local_open(tally);
}

void local_end(struct tally *tally, uint64_t ops)
{
    const char *misuse = ops_misuse(ops);
    if (UNLIKELY(misuse))
        window_misuse(tally->window, misuse);
    else
        tally->ops += ops;
    if (tally->depth > 1) {
        tally->depth--;
        return;
    }
    const struct totals measured = local_close(tally);
    tally_add(tally, &measured);
}

static void switch_counters(struct thread *thread, struct counters *counters)
{
    local_restart_high(thread);
    thread->paused->room = 0;
    thread->current = counters;
    thread->context = NULL;
    threads_update_quick();
}

void local_pause(struct thread *thread)
{
    if (thread->pauses == 0) {
        thread->pause_began_ns = clock_ns();
        thread->pause_serial++;
        switch_counters(thread, thread->paused);
    }
    thread->pauses++;
}

bool local_resume(struct thread *thread)
{
    if (thread->pauses == 0)
        return false;
    if (--thread->pauses == 0) {
        switch_counters(thread, thread->counting);
        thread->paused_ns += clock_ns() - thread->pause_began_ns;
    }
    return true;
}
