/* Runs the steps of the shim's start, each of them once. */
#include "process/startup.h"

#include "base/fault.h"
#include "base/memory.h"
#include "count/sizes.h"
#include "dump/file.h"
#include "dump/image.h"
#include "functions/functions.h"
#include "process/allocator.h"
#include "process/at_exit.h"
#include "process/fork.h"
#include "process/sandbox.h"
#include "process/signals.h"
#include "process/test_role.h"
#include "runtime/config.h"
#include "runtime/lock.h"
#include "runtime/next.h"
#include "stacks/tracer.h"
#include "windows/all_threads.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static bool prepared, started;

/* This needs no lock. It runs at the first allocation at the latest, and pthread_create allocates, so there
 * is still only one thread. */
static COLD void prepare(void)
{
    prepared = true;
    const int saved_errno = errno;
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    next_resolve();
    config_load();
    test_role_find();
    if ((image.is_tool = test_role == TEST_ROLE_TOOL)) {
        config.stacks = STACKS_OFF;
        config.waste = false;
    }
    sandbox_inherit(config.environment);
    allocator_identify();
    tracer_find_loader();
    const bool plain =
        allocator.is_glibc && !allocator.is_in_program && allocator.operators != OPERATORS_FORWARD;
    sizes_place_mask = plain ? 0 : 3;
    sizes_are_wide = config.stacks == STACKS_LIVE;
    threads_hook_path = !plain || config.peak          ? PATH_GENERAL
                        : config.waste                 ? PATH_WASTE
                        : config.stacks == STACKS_LIVE ? PATH_LIVE
                        : config.stacks == STACKS_OFF  ? PATH_COUNTS
                                                       : PATH_STACKS;
    threads_prepare();
    mode_leave(saved);
    errno = saved_errno;
}

void startup_prepare(void)
{
    if (UNLIKELY(!prepared))
        prepare();
}

static void retire(struct thread *thread)
{
    all_threads_retire(thread);
    windows_retire(thread);
}

static void attach(void *unused)
{
    (void)unused;
    if (!tls.thread)
        threads_attach(retire);
}

struct thread *startup_attach_thread(void)
{
    startup_prepare();
    if (threads_are_inherited())
        fork_enter_child();
    if (!tls.thread && !fault_detail(FAULT_MEMORY))
        lock_run(attach, NULL);
    threads_update_fast_path();
    return tls.thread;
}

/* Adds COUNTALLOC_RUN by replacing `environ`, because setenv would allocate. libc passes the new array to
 * main as envp. */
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
    extended[kept] = dump_file_run_variable();
    environ = extended;
}

static void start(void *unused)
{
    (void)unused;
    if (started)
        return;
    /* This comes first, so that whoever sees the start record can send the toggle signal. */
    signals_start();
    image_start(allocator.name);
    if (image.is_first)
        export_run();
    image.began_ns = clock_ns();
    STORE_RELEASE(started, true);
}

void startup_finish(void)
{
    startup_prepare();
    if (threads_are_inherited())
        fork_enter_child();
    if (LIKELY(LOAD_ACQUIRE(started)))
        return;
    tracer_prepare();
    lock_run(start, NULL);
    /* Two threads can get this far, and handlers that were registered twice would record each fork twice. */
    static bool registered;
    if (__atomic_test_and_set(&registered, __ATOMIC_RELAXED))
        return;
    /* This is not done under the lock, because libc has its own for these handlers, and allocates while it
     * holds that. */
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    pthread_atfork(fork_prepare, fork_resume_parent, fork_resume_child);
    at_exit_prepare();
    mode_leave(saved);
}

bool startup_owns_state(void)
{
    startup_finish();
    return fork_owns_state();
}

void startup_hook_functions(void)
{
    static bool hooked;
    if (hooked || (!config.functions && !config.pools))
        return;
    hooked = true;
    startup_finish();
    functions_start(startup_attach_thread);
}

__attribute__((constructor)) static void load(void)
{
    const bool started_early = started;
    startup_finish();
    /* If the shim started before libc did, libc has since overwritten `environ`. */
    if (started_early && image.is_first && !environment_find(environ, "COUNTALLOC_RUN"))
        export_run();
}
