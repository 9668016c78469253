/* Asks mimalloc for the heap's blocks, just before it destroys them. */
#include "hooks/allocators/destroyed_heaps.h"

#include "base/memory.h"
#include "hooks/event.h"
#include "patch/calls.h"
#include "runtime/lock.h"
#include "waste/leaks.h"

#include <string.h>

typedef bool block_visitor(const void *heap, const void *area, const char *slot, size_t size, void *arg);

struct watch {
    struct hook hook;
    bool (*visit_blocks)(const void *heap, bool visits_all, block_visitor *visitor, void *arg); /* or NULL */
};

/* An aligned block may start anywhere in its slot. mimalloc also calls this for each area, with no slot. */
static bool count_free(const void *heap, const void *area, const char *slot, size_t size, void *thread)
{
    (void)heap, (void)area;
    for (size_t offset = 0; slot && offset < size; offset += sizeof(void *)) {
        const void *key = sizes_dense_key(slot + offset);
        if (sizes_has(key)) {
            event_freed(thread, event_forget_block(key));
            break;
        }
    }
    return true;
}

static void give_up_on_leaks(void *unused)
{
    (void)unused;
    leaks_give_up();
}

static bool enter(struct hooked_call *call, const uintptr_t *arguments)
{
    const struct watch *watch = (const struct watch *)call->hook;
    struct thread *thread = arguments[0] && !(tls.mode & MODE_NESTED) ? current_thread() : NULL;
    if (thread &&
        !(watch->visit_blocks && watch->visit_blocks((void *)arguments[0], true, count_free, thread)))
        lock_run(give_up_on_leaks, NULL);
    return false;
}

static void note_symbol(const struct symbol *symbol, void *arg)
{
    struct watch *watch = arg;
    if (strcmp(symbol->name, "mi_heap_visit_blocks") == 0)
        watch->visit_blocks = (__typeof__(watch->visit_blocks))symbol->address;
    else if (strcmp(symbol->name, "mi_heap_destroy") == 0 && calls_hook(symbol, &watch->hook))
        leaks_give_up();
}

void destroyed_heaps_watch(const struct module *module)
{
    struct watch *watch = arena_alloc(sizeof *watch);
    if (!watch)
        return;
    watch->hook.enter = enter;
    symbols_each(module, note_symbol, watch);
}
