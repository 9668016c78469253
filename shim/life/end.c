#include "life/end.h"

#include "base/here.h"
#include "base/lock.h"
#include "life/life.h"

#include <stdio.h>
#include <stdlib.h>

static bool ended;
static int exit_status;

static void seal_ending(void *ending)
{
    ended = ((const struct ending *)ending)->kind != END_NOT_YET;
    seal(*(const struct ending *)ending);
}

void end_now(struct ending ending)
{
    lock_run(seal_ending, &ending);
}

void end_cancel(void)
{
    end_now((struct ending){.kind = END_NOT_YET});
}

static void seal_unless_ended(void *unused)
{
    (void)unused;
    if (!ended)
        seal((struct ending){.kind = END_NOT_YET});
}

void end_flush(void)
{
    lock_run(seal_unless_ended, NULL);
}

void end_again(void)
{
    if (life_is_own())
        end_now((struct ending){.kind = END_EXIT, .number = exit_status});
}

void end_set_status(int status)
{
    exit_status = status;
}

void end_reset(void)
{
    ended = false;
}

static void seal_at_exit(void)
{
    if (!life_is_own())
        return;
    end_again();
    here.mode |= MODE_LATE;
    threads_update_quick();
}

void end_prepare(void)
{
    at_quick_exit(seal_at_exit);
}

static ssize_t on_last_flush(void *cookie, const char *bytes, size_t length)
{
    (void)cookie, (void)bytes;
    seal_at_exit();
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
        seal_at_exit();
}

/* Libraries that are finalised after this one still allocate. A handler registered now runs after them, and
 * takes a slot that exit has just vacated, so the program's own registrations cost what they do natively. */
__attribute__((destructor)) static void unload(void)
{
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    on_exit(after_destructors, NULL);
    mode_leave(saved);
}
