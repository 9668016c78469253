/* One record for each thread. A record outlives its thread, which can allocate until its last instruction,
 * and is handed to a new thread only once the kernel says that the old one is gone. */
#pragma once

#include "base/table.h"
#include "count/counters.h"

#include <sys/types.h>

struct heap_log;
struct window_context;
struct window_part;
struct tracer;
struct waste_thread;

enum { THREAD_NAME_SIZE = 16 };

struct thread {
    struct counters *current;           /* `counting`, or `paused` during a pause */
    struct counters *counting, *paused; /* named windows see only the first */
    struct thread *next, *next_free;
    pid_t tid; /* 0 while the record is free */
    char name[THREAD_NAME_SIZE];
    uint64_t name_read_at; /* the checkpoint for which the name was last read */
    bool leaving;          /* the thread has begun to exit, and its name is final */
    int64_t high;          /* the highest net over both counters, up to the last boundary */
    uint64_t random_words; /* drawn so far, with COUNTALLOC_PIN=random */

    /* Kept by windows/. */
    struct table parts;             /* by the hash of the window's name */
    struct window_part *innermost;  /* the window opened last */
    struct window_part *last_begun; /* by countalloc_begin */
    struct window_part *used;       /* the parts that this thread has begun or added to */
    int64_t all_threads_high;       /* the highest net since an all-thread window last opened or closed */
    uint32_t open_windows, pauses;
    uint32_t pause_serial; /* how many outermost pauses have begun */
    uint64_t pause_began_ns, paused_ns;
    bool in_window_call; /* guards against re-entry from a signal handler */

    /* Kept by stacks/. */
    struct tracer *tracer;
    struct heap_log *heap_log;      /* with live stacks, once the thread has opened a window */
    struct window_context *context; /* the set of open windows; NULL whenever that changes */

    struct waste_thread *waste; /* kept by waste/ */
};

/* Sets up what every thread needs. Returns false if memory ran out. */
bool threads_prepare(void);

/* Gives the calling thread a record, in `tls.thread`, unless memory ran out. Under the lock.
 * `retire` sees the record of each thread that has gone, just before its counters are zeroed. */
void threads_attach(void (*retire)(struct thread *));

/* Every record, free ones included. Under the lock. */
struct thread *threads_first(void);

/* Whether no second thread has had an event. */
bool threads_only_one(void);

/* Brings a thread's name up to date, once for each `checkpoint` number. Under the lock. */
void threads_read_name(struct thread *thread, uint64_t checkpoint);

/* Whether this process is a forked child that still has its parent's records. */
bool threads_are_inherited(void);

/* In a forked child: starts from no records. */
void threads_reset(void);

/* What the allocator and the settings allow. Set it before threads_prepare. */
extern INTERNAL enum hook_path threads_hook_path;

/* Points the calling thread's fast path at its current counters, if that is allowed. */
INLINE void threads_update_fast_path(void)
{
    tls.fast = LIKELY(tls.thread && !tls.mode && !tls.outside_tests) ? tls.thread->current : &counters_idle;
}

/* The highest net over both of a thread's counters. */
INLINE int64_t threads_high(const struct thread *thread)
{
    const struct counters *other = thread->current == thread->counting ? thread->paused : thread->counting;
    return higher(thread->high, counters_high(thread->current) + counters_net(other));
}

/* All that a thread has done, pauses included. */
INLINE struct counts threads_counts(const struct thread *thread)
{
    return counts_sum(counters_snapshot(thread->counting), counters_snapshot(thread->paused));
}
