#include "life/life.h"

#include "base/config.h"
#include "base/fault.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/next.h"
#include "count/sizes.h"
#include "dump/image.h"
#include "dump/sink.h"
#include "life/allocator.h"
#include "life/end.h"
#include "life/signals.h"
#include "life/toggle.h"
#include "stacks/gate.h"
#include "stacks/tracer.h"
#include "windows/shared.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static bool prepared, started;
static uint32_t inherited_pauses;

/* There is one thread yet: making another allocates. */
static COLD void prepare(void)
{
    prepared = true;
    const int saved_errno = errno;
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    next_resolve();
    config_load();
    allocator_identify();
    tracer_find_loader();
    const bool plain = allocator.is_glibc && allocator.operators != OPERATORS_FORWARD;
    if (!plain)
        sizes_use_fine_grain();
    if (threads_prepare() && plain && config.stacks != STACKS_LIVE && !config.peak)
        threads_pace = config.stacks == STACKS_ON ? PACE_TRACED : PACE_QUICK;
    mode_leave(saved);
    errno = saved_errno;
}

void life_prepare(void)
{
    if (UNLIKELY(!prepared))
        prepare();
}

static void announce_child(void *unused)
{
    (void)unused;
    image.began_ns = clock_ns();
    if (image.pid)
        image_start_forked();
}

/* Other threads may have been half way through anything at the fork, so the child takes over none of it. */
static void become_child(void)
{
    const uint64_t mask = signals_block();
    if (threads_are_inherited() || image.pid != SYS(getpid)) {
        inherited_pauses += here.thread ? here.thread->pauses : 0;
        lock_reset();
        threads_reset();
        windows_reset();
        shared_reset();
        tracer_reset();
        toggle_reset();
        seal_reset();
        end_reset();
        lock_run(announce_child, NULL);
    }
    signals_restore(mask);
}

static void retire(struct thread *thread)
{
    shared_retire(thread);
    windows_retire(thread);
}

static void attach(void *unused)
{
    (void)unused;
    if (!here.thread)
        threads_attach(retire);
}

struct thread *life_attach(void)
{
    life_prepare();
    if (threads_are_inherited())
        become_child();
    if (!here.thread && !fault_detail(FAULT_MEMORY))
        lock_run(attach, NULL);
    threads_update_quick();
    return here.thread;
}

/* setenv would allocate. main's third argument follows `environ`. */
static void export_run(void)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **extended = arena_alloc((count + 2) * sizeof *extended);
    if (!extended)
        return;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "COUNTALLOC_RUN=", strlen("COUNTALLOC_RUN=")) != 0)
            extended[kept++] = environ[i];
    extended[kept] = sink_run_variable();
    environ = extended;
}

static void start(void *unused)
{
    (void)unused;
    if (started)
        return;
    /* First, so that whoever sees the start record can send the toggle signal. */
    signals_start();
    image_start(allocator.name);
    if (image.is_first)
        export_run();
    image.began_ns = clock_ns();
    PUBLISH(started, true);
}

void life_start(void)
{
    life_prepare();
    if (threads_are_inherited())
        become_child();
    if (LIKELY(OBSERVE(started)))
        return;
    tracer_prepare();
    lock_run(start, NULL);
    /* Not under the lock: libc has one of its own for these, and allocates while it holds that. */
    const bool stacks = config.stacks != STACKS_OFF;
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    pthread_atfork(stacks ? gate_before_fork : NULL, stacks ? gate_after_fork : NULL, become_child);
    end_prepare();
    mode_leave(saved);
}

bool life_is_own(void)
{
    life_start();
    return image.pid == SYS(getpid);
}

bool life_take_inherited_pause(void)
{
    if (inherited_pauses == 0)
        return false;
    inherited_pauses--;
    return true;
}

__attribute__((constructor)) static void load(void)
{
    const bool started_early = started;
    life_start();
    /* A start before libc's own had its `environ` overwritten. */
    if (started_early && image.is_first && !environment_find(environ, "COUNTALLOC_RUN"))
        export_run();
}
