#include "stacks/tracer.h"

#include "base/config.h"
#include "base/memory.h"
#include "count/sizes.h"
#include "stacks/gate.h"

#include <errno.h>
#include <link.h>
#include <unistd.h>

struct placement tracer_loader;
static enum { UNLOADED, LOADING, READY, UNAVAILABLE } state;

/* A forked child numbers its stacks afresh, while the blocks that it inherits keep their ancestors' numbers.
 * So a block holds its stack's id plus the number of all those. */
static uint32_t inherited_stacks;

void tracer_find_loader(void)
{
    modules_place(_r_debug.r_brk, &tracer_loader);
}

void tracer_prepare(void)
{
    /* dlopen has to wait until libc has started, and for any dlopen that is half done. */
    __typeof__(state) expected = UNLOADED;
    if (config.stacks == STACKS_OFF || !environ || _r_debug.r_state != RT_CONSISTENT ||
        !__atomic_compare_exchange_n(&state, &expected, LOADING, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    const int saved_errno = errno;
    const struct mode_saved saved = mode_enter(MODE_PRIVATE);
    PUBLISH(state, teacher_load() ? READY : UNAVAILABLE);
    mode_leave(saved);
    errno = saved_errno;
}

static COLD uint32_t stack_too_early(void)
{
    const struct frame *frame = frames_cut_off();
    const struct stack *stack = frame ? frames_push(NULL, frame) : NULL;
    return stack ? stack->id : 0;
}

/* Walks the stack, and returns a trail for it: a remembered one if it can be, or else `passing`. */
static NOINLINE struct trail *blaze_trail(struct tracer *tracer, const uintptr_t *frame,
                                          struct memo_miss miss, struct trail *passing)
{
    if (OBSERVE(state) == UNLOADED && !tracer_is_loader(frame[1]))
        tracer_prepare();
    *passing = (struct trail){0};
    if (OBSERVE(state) != READY) {
        passing->stack = OBSERVE(state) == UNAVAILABLE ? 0 : stack_too_early();
        return passing;
    }
    const struct stack *stack = walk_stack(&tracer->walk, frame);
    passing->stack = stack ? stack->id : 0;
    struct trail *trail =
        stack && tracer->walk.repeatable ? memo_add(&tracer->memo, &miss, &tracer->walk, stack->id) : NULL;
    return trail ? trail : passing;
}

/* The thread's tracer, marked busy, or NULL if this event must go without a site. */
INLINE struct tracer *enter(struct thread *thread)
{
    if (UNLIKELY(!thread->tracer))
        PUBLISH(thread->tracer, pages_map(sizeof *thread->tracer));
    struct tracer *tracer = thread->tracer;
    if (UNLIKELY(!tracer || tracer->busy))
        return NULL;
    tracer->busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return tracer;
}

INLINE void leave(struct tracer *tracer)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    tracer->busy = false;
}

void tracer_allocated(struct thread *thread, const void *block, size_t size, const uintptr_t *frame)
{
    struct tracer *tracer = enter(thread);
    if (!tracer)
        return;
    struct context *context = sites_context(&tracer->sites, thread);
    const uint32_t epoch = OBSERVE(frames_epoch);
    if (UNLIKELY(tracer->memo.epoch != epoch)) {
        memo_clear(&tracer->memo);
        tracer->memo.epoch = epoch;
    }
    struct memo_miss miss;
    struct trail passing, *trail = memo_find(&tracer->memo, frame, &miss);
    if (UNLIKELY(!trail))
        trail = blaze_trail(tracer, frame, miss, &passing);
    if (UNLIKELY(trail->context != context)) {
        trail->context = context;
        trail->site = context && trail->stack ? sites_find(&tracer->sites, context, trail->stack) : NULL;
    }
    if (LIKELY(trail->site))
        site_add_allocation(trail->site, size);
    if (config.stacks == STACKS_LIVE)
        sizes_put_stack(block, inherited_stacks + trail->stack);
    leave(tracer);
}

void tracer_freed(struct thread *thread, uint32_t stack, size_t size)
{
    struct tracer *tracer = stack > inherited_stacks ? enter(thread) : NULL;
    if (!tracer)
        return;
    struct context *context = sites_context(&tracer->sites, thread);
    struct site *site = context ? sites_find(&tracer->sites, context, stack - inherited_stacks) : NULL;
    if (site)
        PUBLISH(site->freed_bytes, site->freed_bytes + size);
    leave(tracer);
}

void tracer_reset(void)
{
    inherited_stacks += frames_reset();
    if (!gate_reset() || state == LOADING)
        state = UNAVAILABLE;
}
