/* With COUNTALLOC_STACKS=live, logs each change of the heap under its stack, and makes the windows' histories
 * from the logs. A log is read only when it is full, or when an entry ends that may be its window's highest.
 *
 * Each thread with an open thread window has a log of its own. One more, the shared log, serves the process
 * and its all-thread windows. With COUNTALLOC_PEAK=1 every thread writes to that one, and the order that it
 * gives their events decides the peak. Otherwise it is kept only until a second thread has an event. */
#pragma once

#include "count/history.h"
#include "count/threads.h"
#include "runtime/config.h"

enum { HEAP_LOG_SIZE = 4096 };

/* The read position of one open entry of a window in a log. */
struct heap_watch {
    struct heap_watch *next;
    struct heap_log *log;        /* NULL while it watches nothing */
    uint64_t position;           /* of the first event that is not yet recorded */
    struct recording *recording; /* NULL until the log is first read */
};

/* A ring buffer. Events from `head` up to `tail` are waiting to be read. */
struct heap_log {
    uint64_t head, tail;
    struct heap_watch *watches;
    uint64_t events[HEAP_LOG_SIZE];
};

/* The history of a window's highest entry so far. */
struct best_history {
    struct history *history; /* changed under the lock */
    int64_t above_peak;      /* 1 more than its peak, or 0 if there is none */
    bool is_written;
};

extern INTERNAL struct heap_log heap_log_shared;
extern INTERNAL const struct thread *heap_log_only_writer;

/* For heap_log_add. */
void heap_log_read(struct heap_log *log);
void heap_log_add_slowly(struct thread *thread, uint32_t stack, int64_t bytes, bool is_nested);

INLINE void heap_log_append_alone(struct heap_log *log, uint64_t event)
{
    const uint64_t tail = log->tail;
    log->events[tail % HEAP_LOG_SIZE] = event;
    STORE_RELEASE(log->tail, tail + 1);
    if (UNLIKELY(tail + 1 - LOAD_ACQUIRE(log->head) >= HEAP_LOG_SIZE))
        heap_log_read(log);
}

INLINE void heap_log_append_to_own(struct thread *thread, uint64_t event)
{
    if (thread->heap_log && thread->heap_log->watches)
        heap_log_append_alone(thread->heap_log, event);
}

/* Logs that a stack holds `bytes` more, or fewer. A signal handler that interrupts this must not call it
 * again on the same thread, but may call heap_log_add_slowly with `is_nested`. */
INLINE void heap_log_add(struct thread *thread, uint32_t stack, int64_t bytes)
{
    if (UNLIKELY(LOAD_ACQUIRE(heap_log_only_writer) != thread) ||
        UNLIKELY(thread->current == thread->paused) || UNLIKELY(stack >= 1 << EVENT_STACK_BITS) ||
        UNLIKELY(bytes > EVENT_BYTES_LIMIT || bytes < -EVENT_BYTES_LIMIT)) {
        heap_log_add_slowly(thread, stack, bytes, false);
        return;
    }
    const uint64_t event = event_pack(stack, bytes, false);
    heap_log_append_alone(&heap_log_shared, event);
    heap_log_append_to_own(thread, event);
}

/* Starts an entry of a thread window. Call it on that thread, and only with live stacks. */
void heap_log_watch_thread(struct heap_watch *watch, struct thread *thread);

/* Starts an entry of an all-thread window, if stacks are live. Under the lock. */
void heap_log_watch_all(struct heap_watch *watch);

/* The peak of an all-thread entry so far, or `counted` if the shared log does not decide it. Under the lock.
 */
int64_t heap_log_peak(struct heap_watch *watch, int64_t counted);

/* Ends an entry. Its history goes to `best`, which may be NULL, if its peak is known and is the highest. */
void heap_log_unwatch(struct heap_watch *watch, struct best_history *best, int64_t peak, uint64_t ops);

/* Moves the history out of `from`, and keeps it in `to` if it is the higher. Either may be NULL. */
void heap_log_move_history(struct best_history *to, struct best_history *from);

/* heap_log_peak for the whole process, and its history as of that call, which may be NULL. Under the lock. */
int64_t heap_log_process_peak(int64_t counted);
struct best_history *heap_log_process_history(void);

/* Drops the entries that an exited thread left open. Under the lock. */
void heap_log_retire(struct thread *thread);

/* In a forked child. */
void heap_log_reset(void);
