/* While a pool's function runs, the thread is in MODE_POOL, and hooks/event.h treats what it takes from the
 * heap as a refill. */
#include "hooks/allocators/pools.h"

#include "base/fault.h"
#include "base/memory.h"
#include "elf/pattern.h"
#include "functions/functions.h"
#include "hooks/event.h"
#include "runtime/lock.h"

#include <string.h>

/* No pool serves a request of 4 GiB. Such a value is an address, or a 32-bit size with other bits above it,
 * unless the program passes it to see the call fail. */
#define LARGEST_SIZE UINT32_MAX

/* Later arguments are on the stack on x86-64. */
enum { LAST_POSITION = 6 };

struct pool {
    struct hook hook;
    const char *name;
    size_t size_index;
    bool was_called;
    const char *refusal; /* what to say if the size cannot be read */
};

static void note_first_call(void *arg)
{
    struct pool *pool = arg;
    if (!pool->was_called)
        functions_write_called("pool", pool->name);
    STORE_RELEASE(pool->was_called, true);
}

static bool enter(struct hooked_call *call, const uintptr_t *arguments)
{
    struct pool *pool = (struct pool *)call->hook;
    if (tls.mode & MODE_NESTED || !current_thread())
        return false;
    if (UNLIKELY(!LOAD_ACQUIRE(pool->was_called)))
        lock_run(note_first_call, pool);
    if (tls.mode & MODE_POOL)
        return false;
    call->data[0] = arguments[pool->size_index];
    tls.mode |= MODE_POOL;
    threads_update_fast_path();
    return true;
}

static void leave_pool_mode(struct hooked_call *call)
{
    (void)call;
    tls.mode &= ~(unsigned)MODE_POOL;
    threads_update_fast_path();
}

static void leave(struct hooked_call *call, const uintptr_t *result)
{
    leave_pool_mode(call);
    struct thread *thread = current_thread();
    const size_t size = call->data[0];
    if (!thread)
        return;
    if (!result || (size > LARGEST_SIZE && !*result)) {
        event_allocated(thread, NULL, 0, NULL);
    } else if (size > LARGEST_SIZE) {
        fault_set(FAULT_SETTING, ((const struct pool *)call->hook)->refusal);
    } else {
        counters_add_pool_call(thread->current, size);
        if (config.stacks != STACKS_OFF)
            attribution_pool_called(thread, size, call->frame);
    }
    event_done();
}

/* The pool's own function may call its clone. Any other call cannot be counted. */
static bool enter_clone(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)arguments;
    if (!(tls.mode & (MODE_POOL | MODE_NESTED)))
        fault_set(FAULT_UNCOUNTED, ((const struct pool *)call->hook)->refusal);
    return false;
}

/* gcc gives these suffixes to copies of a function whose arguments it has changed. */
static bool has_other_arguments(const char *symbol)
{
    return pattern_has_suffix(symbol, ".constprop") || pattern_has_suffix(symbol, ".isra") ||
           pattern_has_suffix(symbol, ".part");
}

static struct hook *make_hook(const struct symbol *symbol, const char *name, void *position)
{
    struct pool *pool = arena_alloc(sizeof *pool);
    if (!pool)
        return NULL;
    if (has_other_arguments(symbol->name)) {
        pool->hook = (struct hook){.enter = enter_clone};
        pool->refusal = arena_join(
            (const char *[]){"the pool ", name, " was called through a copy with other arguments, ",
                             symbol->name, "; declare it with __attribute__((noipa))", NULL});
    } else {
        pool->hook = (struct hook){.enter = enter, .leave = leave, .interrupted = leave_pool_mode};
        pool->name = arena_join((const char *[]){name, NULL});
        pool->size_index = (uintptr_t)position - 1;
        pool->refusal = arena_join(
            (const char *[]){"the argument that --pool gives as the size of ", name,
                             " holds an address, or is narrower than size_t and has other bits above it "
                             "(positions count from 1, and `this` is the first of a C++ method)",
                             NULL});
    }
    return &pool->hook;
}

void pools_declare(const char *list)
{
    for (const char *rest; list; list = rest) {
        size_t length;
        uint64_t position;
        rest = config_next_window(list, &length, &position);
        if (list[length] == ':' && position >= 1 && position <= LAST_POSITION)
            functions_request("pool", list, length, make_hook, (void *)position);
        else
            fault_set(
                FAULT_SETTING,
                "COUNTALLOC_POOLS must be a list of FUNCTION:N, where N is from 1 to 6, as in pool_alloc:2");
    }
}
