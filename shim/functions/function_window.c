/* Opens and closes function windows. This runs twice in every hooked call, so it calls nothing in libc but
 * the clock. A signal handler may interrupt it at any instruction. */
#include "functions/function_window.h"

#include "base/memory.h"
#include "dump/image.h"
#include "elf/pattern.h"
#include "runtime/lock.h"
#include "windows/one_thread.h"

#include <string.h>

struct function {
    struct hook hook;
    struct name name;
    bool is_refused;
};

static const char prefix[] = "fn:";

/* What a call keeps in its `data`. It is enough to close the window from any half-finished state. */
struct __attribute__((may_alias)) progress {
    struct window_part *part; /* NULL until the rest is set */
    uint32_t depth_outside;   /* the part's depth without this call */
    uint32_t version;         /* the part's version until this entry is added */
    bool has_begun;
};

_Static_assert(sizeof(struct progress) <= sizeof((struct hooked_call *)0)->data, "enlarge `data`");

static struct thread *(*attach_thread)(void);
static void (*refuse_split_function)(void *name);

struct part_request {
    const struct function *function;
    struct window_part *part;
};

/* Also files the part under the function's address, so that later calls need not compare the name. */
static void add_part(void *arg)
{
    struct part_request *request = arg;
    struct thread *thread = tls.thread;
    const bool is_first = !thread->used;
    struct window_part *part = one_thread_obtain_part(thread, &request->function->name);
    if (!part || part->window->scope != SCOPE_THREAD)
        return;
    part->window->ends_with_process = true;
    if (is_first && image.pid == SYS(getpid))
        image_write_first_window(part->window->name);
    if (table_put(&thread->parts, (uintptr_t)request->function, 0, part))
        request->part = part;
}

static void meet_function(void *request)
{
    if (attach_thread())
        lock_run(add_part, request);
}

/* The calling thread's record, unless it has none yet or the record is the parent's. */
INLINE struct thread *attached_thread(void)
{
    struct thread *thread = tls.thread;
    return LIKELY(thread && thread->current->path != PATH_NONE) ? thread : NULL;
}

INLINE struct window_part *obtain_part(const struct function *function)
{
    const struct thread *thread = attached_thread();
    struct window_part *part = thread ? table_find(&thread->parts, (uintptr_t)function, 0) : NULL;
    if (LIKELY(part && part->used))
        return part;
    struct part_request request = {function, NULL};
    wrapper_call_keeping_vectors(meet_function, &request);
    return request.part;
}

/* A window that was open at a fork belongs to the parent. */
INLINE bool is_own(const struct window_part *part)
{
    return part && part->thread == attached_thread();
}

INLINE void set_busy(struct window_part *part, bool is_busy)
{
    SIGNAL_FENCE();
    part->is_busy = is_busy;
    SIGNAL_FENCE();
}

static bool enter(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)arguments;
    /* Inside the allocator (MODE_NESTED) nothing is counted until it returns, so a window there would be
     * empty. */
    struct window_part *part =
        tls.mode & MODE_NESTED ? NULL : obtain_part((const struct function *)call->hook);
    /* A signal handler that interrupts this function's own hook counts as a recursive call. */
    if (UNLIKELY(!part || part->is_busy))
        return false;
    struct progress *progress = (struct progress *)call->data;
    *progress = (struct progress){.depth_outside = part->depth};
    SIGNAL_FENCE();
    progress->part = part;
    set_busy(part, true);
    progress->version = part->version;
    one_thread_begin(part);
    part->ops = 1;
    SIGNAL_FENCE();
    progress->has_begun = true;
    set_busy(part, false);
    return true;
}

static void leave(struct hooked_call *call, const uintptr_t *result)
{
    (void)result;
    struct progress *progress = (struct progress *)call->data;
    struct window_part *part = progress->part;
    if (UNLIKELY(!is_own(part)))
        return;
    set_busy(part, true);
    /* Coroutines leave their calls in any order, so this may differ from the depth at entry. */
    progress->depth_outside = part->depth - 1;
    SIGNAL_FENCE();
    if (part->depth > 1)
        part->depth--;
    else
        one_thread_finish(part);
    set_busy(part, false);
}

static void interrupted(struct hooked_call *call)
{
    const struct progress *progress = (const struct progress *)call->data;
    struct window_part *part = progress->part;
    if (!is_own(part))
        return;
    set_busy(part, true);
    STORE_RELEASE(part->depth, progress->depth_outside);
    one_thread_repair(part->thread);
    if (part->depth == 0 && progress->has_begun && part->version == progress->version) {
        const struct totals measured = one_thread_so_far(part);
        window_part_add(part, &measured);
    }
    set_busy(part, false);
}

static void returned_elsewhere(const struct hooked_call *call)
{
    window_misuse(((const struct progress *)call->data)->part->window,
                  "a coroutine entered the function on one thread and left it on another");
}

static bool is_same_function(const struct hook *open, const struct hook *fragment)
{
    return open->enter == enter &&
           ((const struct function *)open)->name.hash == ((const struct function *)fragment)->name.hash;
}

static void refuse(void *arg)
{
    struct function *function = arg;
    STORE_RELEASE(function->is_refused, true);
    lock_run(refuse_split_function, (char *)function->name.text + strlen(prefix));
}

/* gcc's partial inlining moves the bulk of a function to NAME.part.N, and inlines the rest in callers. If
 * that fragment is called from outside the function, calls that return early are not seen at all. */
static bool enter_fragment(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)arguments;
    struct function *function = (struct function *)call->hook;
    if (!(tls.mode & MODE_NESTED) && !LOAD_ACQUIRE(function->is_refused) &&
        !calls_any_open(is_same_function, call->hook))
        wrapper_call_keeping_vectors(refuse, function);
    return false;
}

void function_window_prepare(struct thread *(*attach)(void), void (*refuse_split)(void *name))
{
    refuse_split_function = refuse_split;
    attach_thread = attach;
}

struct hook *function_window_hook(const struct symbol *symbol, const char *name, void *unused)
{
    (void)unused;
    /* A name over the limit is truncated. */
    char text[WINDOW_NAME_LIMIT + 1] = "";
    text_append(text, sizeof text, prefix);
    text_append(text, sizeof text, name);
    struct function *function = arena_alloc(sizeof *function);
    const char *copy = arena_copy(text, strlen(text));
    if (!function || !copy)
        return NULL;
    function->name = name_of(copy);
    function->hook = (struct hook){.enter = enter,
                                   .leave = leave,
                                   .interrupted = interrupted,
                                   .returned_elsewhere = returned_elsewhere,
                                   .is_quick = true};
    if (pattern_has_suffix(symbol->name, ".part"))
        function->hook = (struct hook){.enter = enter_fragment, .is_quick = true};
    return &function->hook;
}
