/* Passes each answer that the program gets on to waste/slack.h. */
#include "hooks/allocators/usable_size.h"

#include "base/memory.h"
#include "patch/calls.h"
#include "runtime/tls.h"
#include "waste/slack.h"

#include <string.h>

/* jemalloc's name may have any prefix. */
bool usable_size_is_told_by(const struct symbol *function)
{
    const char *stem = strstr(function->name, "malloc_usable_size");
    return (stem && strcmp(stem, "malloc_usable_size") == 0) ||
           strcmp(function->name, "mi_usable_size") == 0 || strcmp(function->name, "tc_malloc_size") == 0;
}

static bool enter(struct hooked_call *call, const uintptr_t *arguments)
{
    call->data[0] = arguments[0];
    return !(tls.mode & MODE_NESTED);
}

static void leave(struct hooked_call *call, const uintptr_t *result)
{
    if (result)
        slack_note((const void *)call->data[0], *result);
}

void usable_size_watch(const struct symbol *function)
{
    struct hook *hook = arena_alloc(sizeof *hook);
    if (!hook)
        return;
    *hook = (struct hook){.enter = enter, .leave = leave};
    calls_hook(function, hook);
}
