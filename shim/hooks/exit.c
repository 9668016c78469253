/* The ways to end a process that run no destructors. process/at_exit.c handles exit itself. */
#include "hooks/allocators/attach.h"
#include "process/at_exit.h"
#include "process/ending.h"
#include "process/startup.h"
#include "runtime/next.h"

#include <stdlib.h>
#include <unistd.h>

static __attribute__((noreturn)) void leave(int status)
{
    allocators_check_unseen();
    if (startup_owns_state())
        at_exit_finish(status);
    next._exit(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status)
{
    leave(status);
}

EXPORT void _Exit(int status)
{
    leave(status);
}

EXPORT void quick_exit(int status)
{
    startup_finish();
    allocators_check_unseen();
    at_exit_set_status(status);
    next.quick_exit(status);
    __builtin_unreachable();
}

/* The parent exits inside libc, where no hook sees it, so its last checkpoint is written first. */
EXPORT int daemon(int keep_folder, int keep_descriptors)
{
    const bool own = startup_owns_state();
    if (own)
        process_end((struct ending){.kind = END_EXIT});
    const int result = next.daemon(keep_folder, keep_descriptors);
    if (own && result != 0)
        checkpoint_cancel_end();
    return result;
}
