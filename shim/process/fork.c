/* Resets every module in a forked child, and records the fork in the parent. */
#include "process/fork.h"

#include "base/seccomp.h"
#include "base/system_call.h"
#include "dump/checkpoint.h"
#include "dump/image.h"
#include "dump/launch.h"
#include "process/signal_windows.h"
#include "runtime/lock.h"
#include "runtime/modules.h"
#include "stacks/tracer.h"
#include "waste/waste.h"
#include "windows/all_threads.h"

#include <errno.h>

static uint32_t inherited_pauses;

static void announce_child(void *windows)
{
    image.began_ns = clock_ns();
    if (image.pid)
        image_start_forked(windows);
}

/* Other threads may have been half way through anything at the fork, so the child takes over none of it. */
void fork_enter_child(void)
{
    system_call_remember_pid(true);
    const uint64_t mask = signals_block();
    if (threads_are_inherited() || image.pid != SYS(getpid)) {
        inherited_pauses += tls.thread ? tls.thread->pauses : 0;
        const uint32_t *windows = all_threads_open_ids();
        lock_reset();
        modules_reset();
        seccomp_unlock();
        threads_reset();
        windows_reset();
        all_threads_reset();
        tracer_reset();
        waste_reset();
        signal_windows_reset();
        checkpoint_reset();
        lock_run(announce_child, (void *)windows);
    }
    signals_restore(mask);
}

void fork_record_child(void)
{
    launch_write(&(struct launch){.kind = LAUNCH_FORK, .windows = launch_open_windows()});
}

/* glibc runs the parent's pthread_atfork handler even if fork failed. errno is cleared beforehand to tell the
 * two cases apart. */
static int errno_before_fork;

void fork_prepare(void)
{
    errno_before_fork = errno;
    errno = 0;
}

void fork_resume_parent(void)
{
    if (errno != 0)
        return;
    errno = errno_before_fork;
    fork_record_child();
}

void fork_resume_child(void)
{
    errno = errno_before_fork;
    fork_enter_child();
}

bool fork_owns_state(void)
{
    if (threads_are_inherited())
        fork_enter_child();
    return image.pid == SYS(getpid);
}

bool fork_take_inherited_pause(void)
{
    if (inherited_pauses == 0)
        return false;
    inherited_pauses--;
    return true;
}
