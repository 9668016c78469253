/* Gets the shim called as late in exit and quick_exit as libc allows. */
#include "process/at_exit.h"

#include "count/threads.h"
#include "process/allocator.h"
#include "process/ending.h"
#include "process/fork.h"
#include "runtime/config.h"
#include "runtime/tls.h"
#include "waste/leaks.h"

#include <stdio.h>
#include <stdlib.h>

static int exit_status;

void at_exit_finish(int status)
{
    if (config.waste)
        leaks_find(allocator.library);
    process_end((struct ending){.kind = END_EXIT, .number = status});
}

void at_exit_write_again(void)
{
    if (fork_owns_state())
        at_exit_finish(exit_status);
}

void at_exit_set_status(int status)
{
    exit_status = status;
}

static void checkpoint_at_exit(void)
{
    if (!fork_owns_state())
        return;
    at_exit_write_again();
    tls.mode |= MODE_AFTER_EXIT;
    threads_update_fast_path();
}

void at_exit_prepare(void)
{
    at_quick_exit(checkpoint_at_exit);
}

static ssize_t on_last_flush(void *cookie, const char *bytes, size_t length)
{
    (void)cookie, (void)bytes;
    checkpoint_at_exit();
    return (ssize_t)length;
}

/* exit runs every handler, even those registered before main, and flushes the streams only then. A stream
 * with one byte waiting gets the shim called at that point. */
static void after_destructors(int status, void *unused)
{
    (void)unused;
    static char buffer[128];
    exit_status = status;
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = on_last_flush});
    const bool waiting =
        stream && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0 && fputc(0, stream) != EOF;
    mode_leave(saved);
    if (!waiting)
        checkpoint_at_exit();
}

/* Libraries that are finalised after this one still allocate. A handler registered now runs after them, and
 * takes a slot that exit has just vacated, so the program's own registrations cost what they do natively. */
__attribute__((destructor)) static void unload(void)
{
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    on_exit(after_destructors, NULL);
    mode_leave(saved);
}
