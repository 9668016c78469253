/* Hands out the records of threads, and takes back those whose threads have gone. */
#include "count/threads.h"

#include "base/memory.h"
#include "count/sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { SLAB_COUNTERS = 1024, FIRST_RECLAIM = 16 };

struct counters counters_idle;
__thread struct tls tls __attribute__((tls_model("initial-exec"))) = {.fast = &counters_idle};
enum hook_path threads_hook_path;

static struct {
    struct thread *first, *first_free;
    struct counters *slab;
    size_t slab_used;
    size_t records, reclaim_at;
    uint64_t attached;
} threads;

/* Counters that no thread uses. MADV_WIPEONFORK zeroes their path in a forked child. */
static const struct counters *fork_detector;
static pthread_key_t exit_key;
static bool has_exit_key;

static struct counters fresh_counters(void)
{
    return (struct counters){.fast_limit = threads_hook_path == PATH_COUNTS ? sizes_limit(false) : 0,
                             .path = threads_hook_path};
}

/* Returns a thread's two sets of counters. Each fills two cache lines, so that the adjacent-line prefetcher
 * causes no false sharing. */
static struct counters *new_counters(void)
{
    if (!threads.slab || threads.slab_used == SLAB_COUNTERS) {
        threads.slab_used = 0;
        threads.slab = pages_map(SLAB_COUNTERS * sizeof *threads.slab);
        if (!threads.slab)
            return NULL;
        /* This notices every kind of fork, even one that runs no atfork handler. */
        SYS(madvise, threads.slab, SLAB_COUNTERS * sizeof *threads.slab, MADV_WIPEONFORK);
    }
    struct counters *pair = &threads.slab[threads.slab_used];
    threads.slab_used += 2;
    pair[0] = pair[1] = fresh_counters();
    return pair;
}

static void keep_name(void *unused)
{
    (void)unused;
    if (tls.thread) {
        SYS(prctl, PR_GET_NAME, tls.thread->name);
        STORE_RELEASE(tls.thread->leaving, true);
    }
}

bool threads_prepare(void)
{
    if (!has_exit_key)
        has_exit_key = pthread_key_create(&exit_key, keep_name) == 0;
    fork_detector = new_counters();
    return fork_detector;
}

/* Frees the records of threads that are gone. The next sweep waits until the records have doubled. */
static void reclaim_exited(void (*retire)(struct thread *))
{
    const long pid = SYS(getpid);
    size_t alive = 0;
    for (struct thread *thread = threads.first; thread; thread = thread->next) {
        if (SYS(tgkill, pid, thread->tid, 0) != -ESRCH) {
            alive++;
            continue;
        }
        retire(thread);
        *thread->counting = *thread->paused = fresh_counters();
        *thread = (struct thread){.current = thread->counting,
                                  .counting = thread->counting,
                                  .paused = thread->paused,
                                  .next = thread->next,
                                  .next_free = threads.first_free,
                                  .parts = thread->parts,
                                  .heap_log = thread->heap_log,
                                  .tracer = thread->tracer,
                                  .waste = thread->waste};
        threads.first_free = thread;
    }
    threads.reclaim_at = 2 * alive;
}

static struct thread *new_record(void)
{
    struct thread *thread = arena_alloc(sizeof *thread);
    struct counters *pair = thread ? new_counters() : NULL;
    if (!pair)
        return NULL;
    *thread = (struct thread){.current = pair, .counting = pair, .paused = pair + 1, .next = threads.first};
    threads.first = thread;
    threads.records++;
    return thread;
}

void threads_attach(void (*retire)(struct thread *))
{
    if (!threads.first_free && threads.records >= FIRST_RECLAIM && threads.records >= threads.reclaim_at)
        reclaim_exited(retire);
    struct thread *thread = threads.first_free;
    if (thread)
        threads.first_free = thread->next_free;
    else if (!(thread = new_record()))
        return;
    thread->tid = (pid_t)SYS(gettid);
    SYS(prctl, PR_GET_NAME, thread->name);
    STORE_RELEASE(threads.attached, threads.attached + 1);
    tls.thread = thread;
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
}

struct thread *threads_first(void)
{
    return threads.first;
}

bool threads_only_one(void)
{
    return LOAD_ACQUIRE(threads.attached) <= 1;
}

void threads_read_name(struct thread *thread, uint64_t checkpoint)
{
    if (thread->name_read_at == checkpoint || LOAD_ACQUIRE(thread->leaving))
        return;
    thread->name_read_at = checkpoint;
    if (thread == tls.thread) {
        SYS(prctl, PR_GET_NAME, thread->name);
        return;
    }
    char path[64] = "/proc/self/task/", name[THREAD_NAME_SIZE];
    text_append_number(path, sizeof path, (uint64_t)thread->tid, 10, 1);
    text_append(path, sizeof path, "/comm");
    const long fd = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    const long length = SYS(read, fd, name, sizeof name);
    SYS(close, fd);
    if (length > 0) {
        name[length - 1] = '\0';
        memcpy(thread->name, name, (size_t)length);
    }
}

bool threads_are_inherited(void)
{
    return fork_detector && fork_detector->path == PATH_NONE;
}

void threads_reset(void)
{
    memset(&threads, 0, sizeof threads);
    tls.thread = NULL;
    tls.fast = &counters_idle;
    threads_prepare();
}
