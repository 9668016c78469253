/* The ways out that run no destructors. life/end.c sees to exit itself. */
#include "base/next.h"
#include "life/end.h"
#include "life/life.h"

#include <stdlib.h>
#include <unistd.h>

static __attribute__((noreturn)) void leave(int status)
{
    if (life_is_own())
        end_now((struct ending){.kind = END_EXIT, .number = status});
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
    life_start();
    end_set_status(status);
    next.quick_exit(status);
    __builtin_unreachable();
}

/* The parent leaves from inside libc. */
EXPORT int daemon(int keep_folder, int keep_descriptors)
{
    const bool own = life_is_own();
    if (own)
        end_now((struct ending){.kind = END_EXIT});
    const int result = next.daemon(keep_folder, keep_descriptors);
    if (own && result != 0)
        end_cancel();
    return result;
}
