/* The named windows of this process, and what each thread has added to them. */
#pragma once

#include "count/heap_log.h"

enum {
    WINDOW_NAME_LIMIT = 4096, /* bytes */
    WINDOW_OPEN_LIMIT = 4096, /* at once, on one thread */
    EXITED_ROW_LIMIT = 1024,  /* threads that keep a row of their own once they are gone */
    PEAK_UNKNOWN = -1,
};

enum scope { SCOPE_UNDECIDED, SCOPE_THREAD, SCOPE_ALL, SCOPE_PROCESS };

struct totals {
    struct counts counts;
    uint64_t ops, entries, ns;
    int64_t peak;
    uint64_t cold_allocs, cold_bytes; /* a probe's warm-up */
    bool probed;
};

/* The window that some stacks go to. A probe's batch has one that is decided only afterwards. */
struct site_target {
    const struct window *window; /* NULL: none */
    bool undecided;
    struct best_history *best; /* where the histories of entries go, or NULL */
};

/* One thread's part of one window. */
struct window_part {
    struct window *window;
    struct thread *thread;
    struct window_part *next, *next_used; /* in the window, and in the thread */
    bool used;                            /* by the thread that has the record now */
    uint32_t ended_in_pause;              /* the serial number of that pause */

    /* The writer fills the other copy and then steps the version, so a reader never waits for it. */
    uint32_t version;
    struct totals versions[2];

    /* The open entry. Only the thread itself changes these. */
    uint32_t depth;
    bool is_busy; /* a function's hook is changing it */
    struct window_part *outer, *inner;
    const struct site_target *target;
    struct heap_watch watch;
    struct counts start;
    uint64_t start_ns, ops;
    int64_t high; /* the highest net before the next inner window opened, or since it closed */
};

/* What threads that are gone did in a window: one of them, or all those past EXITED_ROW_LIMIT. */
struct exited_thread {
    struct exited_thread *next;
    pid_t tid; /* 0 for the latter */
    char name[THREAD_NAME_SIZE];
    uint64_t threads;
    struct counts counts;
};

struct window {
    struct window *next, *next_changed;
    const char *name;
    size_t length;
    uint32_t id;
    enum scope scope;
    bool changed;           /* since the last checkpoint */
    bool ends_with_process; /* an entry that is open at the end counts, and is no misuse */
    const char *misuse;     /* the first, or NULL */
    struct site_target target;
    struct best_history best_history;
    struct window_part *parts;
    struct exited_thread *exited;
    struct totals base; /* all that is in no part: exited threads, and an all-thread window's ops and time */
    struct open_entry *entry; /* while it is open on all threads */
};

/* The window of the whole process. Its live part is in the threads' counters, not in parts. */
extern INTERNAL struct window window_of_process;

/* A name as the program gave it, measured once. */
struct name {
    const char *text;
    size_t length; /* at most WINDOW_NAME_LIMIT */
    uint64_t hash;
    const char *misuse;
};
struct name name_of(const char *text);

/* Whether a window has this name. Two names may share a hash. */
bool window_is(const struct window *window, const struct name *name);

/* These need the lock, and return NULL if memory ran out. */
struct window *window_find(const struct name *name);
struct window *window_obtain(const struct name *name, enum scope scope);
struct window_part *window_obtain_part(struct window *window, struct thread *thread);
struct window *windows_first(void);

/* A new all-thread window for a test, which ends with the process. No lookup finds it, so several may have
 * one name. */
struct window *window_create_unlisted(const char *name);

/* A window's closed entries, summed. Under the lock. */
struct totals window_totals(const struct window *window);

/* Moves an exited thread's figures out of its record. Under the lock. */
void windows_retire(struct thread *thread);

/* Lock-free, for any thread. */
void window_mark_changed(struct window *window);
void window_misuse(struct window *window, const char *misuse);
struct totals window_part_read(const struct window_part *part);

/* Takes the next window that changed since it was last taken, or NULL. Under the lock. */
struct window *windows_take_changed(void);

/* Whether the end of the process would close an entry of this part. */
INLINE bool window_part_ends_with_process(const struct window_part *part)
{
    return part->window->ends_with_process && LOAD_ACQUIRE(part->depth) > 0;
}

/* What would be wrong with a window if the process ended now, or NULL. Under the lock. */
const char *window_misuse_at_end(const struct window *window);

/* In a forked child: starts from no windows, remembering which were open. */
void windows_reset(void);

/* Whether a window of this name was open when this process, or an ancestor, was forked. Under the lock. */
bool window_was_inherited(const struct name *name);

INLINE struct totals totals_sum(struct totals a, const struct totals *b)
{
    a.counts = counts_sum(a.counts, b->counts);
    a.ops += b->ops;
    a.entries += b->entries;
    a.ns += b->ns;
    a.peak = a.peak == PEAK_UNKNOWN || b->peak == PEAK_UNKNOWN ? PEAK_UNKNOWN : higher(a.peak, b->peak);
    a.cold_allocs += b->cold_allocs;
    a.cold_bytes += b->cold_bytes;
    a.probed |= b->probed;
    return a;
}

/* For the one thread that writes a part: its own, or the lock's holder for an all-thread window. */
INLINE void window_part_add(struct window_part *part, const struct totals *more)
{
    const uint32_t version = part->version;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    part->versions[(version + 1) % 2] = totals_sum(part->versions[version % 2], more);
    STORE_RELEASE(part->version, version + 1);
    if (part->thread->pauses > 0)
        part->ended_in_pause = part->thread->pause_serial;
    window_mark_changed(part->window);
}

/* What is wrong with `ops` as a count of operations, or NULL. */
INLINE const char *ops_misuse(uint64_t ops)
{
    if (ops == 0)
        return "ended with zero ops";
    return ops > UINT64_C(1) << 62 ? "ended with negative or absurdly many ops" : NULL;
}
