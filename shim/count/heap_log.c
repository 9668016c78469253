/* Writes the logs without a lock, and reads them into recordings under the lock. */
#include "count/heap_log.h"

#include "base/memory.h"
#include "count/chunks.h"
#include "runtime/lock.h"

#include <string.h>

/* A run can have thousands of named windows, so their timelines get fewer points. The reporter adds two
 * points, for the start and the peak. */
enum { PROCESS_POINTS = 256, WINDOW_POINTS = 128 };

struct heap_log heap_log_shared;
const struct thread *heap_log_only_writer;

static struct {
    enum { WRITERS_NONE, WRITERS_ONE, WRITERS_SEVERAL } writers; /* without COUNTALLOC_PEAK=1 */
    struct heap_watch watch;
    struct best_history best;
    uint64_t best_bytes; /* allocated when `best` was copied */
} process;

/* Brings a watch's recording up to `end`. */
static void record(struct heap_watch *watch, const struct heap_log *log, uint64_t end)
{
    const bool is_process = watch == &process.watch;
    if (!watch->recording)
        watch->recording = recording_new(is_process ? PROCESS_POINTS : WINDOW_POINTS);
    while (watch->recording && watch->position < end) {
        const size_t first = watch->position % HEAP_LOG_SIZE, waiting = end - watch->position;
        const size_t count = waiting < HEAP_LOG_SIZE - first ? waiting : HEAP_LOG_SIZE - first;
        recording_add(watch->recording, &log->events[first], count, is_process ? 0 : EVENT_PAUSED);
        watch->position += count;
    }
}

/* What a slot of the shared log holds while it waits for the event at `position`. It includes the ring's lap
 * number, so that the compare-and-swap of a writer that was descheduled for a whole lap fails (the ABA
 * problem). */
static uint64_t empty_slot(uint64_t position)
{
    return position / HEAP_LOG_SIZE * 2 * EVENT_PRESENT;
}

static void read_all(void *arg)
{
    struct heap_log *log = arg;
    const uint64_t tail = LOAD_ACQUIRE(log->tail);
    for (struct heap_watch *watch = log->watches; watch; watch = watch->next)
        record(watch, log, tail);
    if (log == &heap_log_shared)
        record(&process.watch, log, tail);
    for (uint64_t position = log->head; log == &heap_log_shared && config.peak && position < tail; position++)
        STORE_RELEASE(log->events[position % HEAP_LOG_SIZE], empty_slot(position + HEAP_LOG_SIZE));
    STORE_RELEASE(log->head, tail);
}

void heap_log_read(struct heap_log *log)
{
    lock_run(read_all, log);
}

/* A lock-free enqueue. A writer that finds the tail slot filled advances the tail itself, instead of waiting
 * for the one that filled it, which may have jumped out of a signal handler and never return. */
static void append_shared(uint64_t event)
{
    struct heap_log *log = &heap_log_shared;
    for (bool stored = false; !stored;) {
        const uint64_t head = LOAD_ACQUIRE(log->head);
        uint64_t tail = LOAD_ACQUIRE(log->tail), empty = empty_slot(tail);
        if (tail - head >= HEAP_LOG_SIZE) {
            heap_log_read(log);
            continue;
        }
        stored = __atomic_compare_exchange_n(&log->events[tail % HEAP_LOG_SIZE], &empty, event, false,
                                             __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
        __atomic_compare_exchange_n(&log->tail, &tail, tail + 1, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    }
}

static void add_writer(void *thread)
{
    process.writers = process.writers == WRITERS_NONE ? WRITERS_ONE : WRITERS_SEVERAL;
    STORE_RELEASE(heap_log_only_writer,
                  process.writers == WRITERS_ONE ? (const struct thread *)thread : NULL);
}

void heap_log_add_slowly(struct thread *thread, uint32_t stack, int64_t bytes, bool is_nested)
{
    if (!config.peak && !is_nested && LOAD_ACQUIRE(process.writers) != WRITERS_SEVERAL &&
        LOAD_ACQUIRE(heap_log_only_writer) != thread)
        lock_run(add_writer, thread);
    while (bytes != 0) {
        const int64_t part =
            bytes > EVENT_BYTES_LIMIT ? EVENT_BYTES_LIMIT : higher(bytes, -EVENT_BYTES_LIMIT);
        const uint64_t event = event_pack(stack, part, thread->current == thread->paused);
        if (config.peak)
            append_shared(event);
        else if (!is_nested && LOAD_ACQUIRE(heap_log_only_writer) == thread)
            heap_log_append_alone(&heap_log_shared, event);
        if (!is_nested)
            heap_log_append_to_own(thread, event);
        bytes -= part;
    }
}

static void watch_log(struct heap_watch *watch, struct heap_log *log)
{
    *watch = (struct heap_watch){.next = log->watches, .log = log, .position = LOAD_ACQUIRE(log->tail)};
    STORE_RELEASE(log->watches, watch);
}

void heap_log_watch_thread(struct heap_watch *watch, struct thread *thread)
{
    if (!thread->heap_log && !(thread->heap_log = pages_map(sizeof *thread->heap_log)))
        return;
    /* With no entry open, the unread events belong to closed ones. Dropping them makes the log fill less
     * often. */
    if (!thread->heap_log->watches)
        STORE_RELEASE(thread->heap_log->head, thread->heap_log->tail);
    watch_log(watch, thread->heap_log);
}

void heap_log_watch_all(struct heap_watch *watch)
{
    if (config.stacks == STACKS_LIVE)
        watch_log(watch, &heap_log_shared);
}

int64_t heap_log_peak(struct heap_watch *watch, int64_t counted)
{
    if (config.stacks != STACKS_LIVE)
        return counted;
    record(watch, &heap_log_shared, LOAD_ACQUIRE(heap_log_shared.tail));
    return config.peak && watch->recording ? recording_peak(watch->recording) : counted;
}

/* Takes over `history`, which may be NULL. */
static void keep_if_higher(struct best_history *best, struct history *history)
{
    if (!best || !history || history->peak < best->above_peak) {
        history_free(history);
        return;
    }
    history_free(best->history);
    best->history = history;
    best->is_written = false;
    STORE_RELEASE(best->above_peak, history->peak + 1);
}

struct ended_entry {
    struct heap_watch *watch;
    struct best_history *best; /* NULL if the history is not wanted */
    uint64_t ops;
};

static void finish_entry(void *arg)
{
    const struct ended_entry *entry = arg;
    struct heap_watch *watch = entry->watch;
    /* heap_log_peak has brought an all-thread entry up to the moment at which it ended. */
    if (entry->best && watch->log != &heap_log_shared)
        record(watch, watch->log, LOAD_ACQUIRE(watch->log->tail));
    if (entry->best && watch->recording)
        keep_if_higher(entry->best, recording_copy(watch->recording, entry->ops));
    recording_free(watch->recording);
}

void heap_log_unwatch(struct heap_watch *watch, struct best_history *best, int64_t peak, uint64_t ops)
{
    if (!watch->log)
        return;
    struct heap_watch **link = &watch->log->watches;
    while (*link && *link != watch)
        link = &(*link)->next;
    if (*link)
        STORE_RELEASE(*link, watch->next);
    struct ended_entry entry = {watch, best && peak >= LOAD_ACQUIRE(best->above_peak) ? best : NULL, ops};
    if (entry.best || watch->recording)
        lock_run(finish_entry, &entry);
    watch->log = NULL;
}

static void move_history(void *arg)
{
    struct best_history **ends = arg;
    keep_if_higher(ends[0], ends[1]->history);
    *ends[1] = (struct best_history){0};
}

void heap_log_move_history(struct best_history *to, struct best_history *from)
{
    if (from && from->history)
        lock_run(move_history, (struct best_history *[]){to, from});
}

int64_t heap_log_process_peak(int64_t counted)
{
    return heap_log_peak(&process.watch, counted);
}

struct best_history *heap_log_process_history(void)
{
    struct recording *recording = process.watch.recording;
    if (!recording || process.writers == WRITERS_SEVERAL)
        return NULL;
    /* After the exit handlers, every event is followed by a checkpoint. Few of them need a new history. */
    const uint64_t bytes = recording_bytes(recording);
    if (recording_peak(recording) >= process.best.above_peak || bytes > process.best_bytes + bytes / 16) {
        process.best.above_peak = 0;
        process.best_bytes = bytes;
        keep_if_higher(&process.best, recording_copy(recording, 1));
    }
    return &process.best;
}

void heap_log_retire(struct thread *thread)
{
    while (thread->heap_log && thread->heap_log->watches)
        heap_log_unwatch(thread->heap_log->watches, NULL, 0, 0);
}

void heap_log_reset(void)
{
    if (config.stacks != STACKS_LIVE)
        return;
    memset(&heap_log_shared, 0, config.peak ? sizeof heap_log_shared : offsetof(struct heap_log, events));
    memset(&process, 0, sizeof process);
    heap_log_only_writer = NULL;
    chunks_reset();
}
