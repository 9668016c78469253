/* Walks the innermost frames of each event, until one of them says whose it is. */
#include "suites/bookkeeping.h"

#include "base/memory.h"
#include "runtime/lock.h"
#include "stacks/known_walk.h"
#include "stacks/walk.h"
#include "windows/all_threads.h"
#include "windows/one_thread.h"

#include <string.h>

/* Most events are decided by the short walk, which has to learn fewer unwind rules. */
enum { SHORT_WALK = 10, LONG_WALK = 64 };

/* A function of the project. The macro that declares a test expands to code that allocates in a static
 * initialiser, before and after it calls the framework. So once a static initialiser has called the
 * framework, all that it allocates itself is bookkeeping, and what it has allocated so far is taken back. */
struct function {
    bool is_initialiser, registers_tests;
    struct counts counted;
};

/* What is known of a frame. */
struct place {
    enum frame_owner owner;
    bool registers_tests;      /* it is a framework's function with which a program adds a test at run time */
    struct function *function; /* of a frame of the project */
};

static struct {
    enum frame_owner (*owner_of)(const struct frame *frame);
    struct walk *walk;
    struct table places, functions, blocks;
    struct window *window;
    const struct thread *thread; /* the only one that uses this state */

    /* The event that is being counted. Those of a signal handler that interrupts it are nested in it. */
    uint32_t depth;
    bool is_paused;
    struct function *function;
    struct counts before;
} state;

static bool is_initialiser(const char *symbol)
{
    return !symbol || strstr(symbol, "_GLOBAL__sub_I_") || strstr(symbol, "__static_initialization_") ||
           strstr(symbol, "__cxx_global_var_init");
}

static struct function *function_of(const struct frame *frame)
{
    const uintptr_t start = frame->function ? frame->function : frame->offset;
    struct function *function = table_find(&state.functions, (uintptr_t)frame->module, start);
    if (!function && (function = arena_alloc(sizeof *function))) {
        function->is_initialiser = is_initialiser(frame->symbol);
        table_put(&state.functions, (uintptr_t)frame->module, start, function);
    }
    return function;
}

static const struct place *place_of(const struct frame *frame)
{
    static const struct place unknown = {.owner = OWNER_PROJECT};
    struct place *place = table_find(&state.places, (uintptr_t)frame, 0);
    if (place || !(place = arena_alloc(sizeof *place)))
        return place ? place : &unknown;
    place->owner = frame->in_shim ? OWNER_CALLER : frame->module ? state.owner_of(frame) : OWNER_PROJECT;
    place->function = place->owner == OWNER_PROJECT ? function_of(frame) : NULL;
    place->registers_tests = frame->symbol && (strstr(frame->symbol, "RegisterTest") ||
                                               strstr(frame->symbol, "RegisterBenchmark"));
    table_put(&state.places, (uintptr_t)frame, 0, place);
    return place;
}

static void take_back(void *arg)
{
    const struct function *function = arg;
    if (state.window && state.window->entry)
        all_threads_discount(state.window, state.thread, function->counted);
}

/* What a walk has found. */
struct finding {
    bool is_frameworks, is_projects, is_nobodys;
    struct function *function; /* the innermost of the project's */
};

static void note_registration(struct function *function)
{
    if (!function->registers_tests) {
        function->registers_tests = true;
        lock_run(take_back, function);
    }
}

static struct finding read_frames(const struct walk *walk)
{
    struct finding finding = {0};
    bool registers_tests = false;
    for (size_t i = 0; i < walk->frame_count; i++) {
        const struct place *place = place_of(walk->found[i]);
        finding.is_frameworks |= place->owner == OWNER_FRAMEWORK;
        registers_tests |= place->owner == OWNER_FRAMEWORK && place->registers_tests;
        if ((finding.is_nobodys = place->owner == OWNER_NOBODY))
            break;
        if (place->owner != OWNER_PROJECT)
            continue;
        struct function *function = finding.function = place->function;
        if (function && finding.is_frameworks && (function->is_initialiser || registers_tests))
            note_registration(function);
        finding.is_frameworks |= function && function->registers_tests;
        finding.is_projects = !finding.is_frameworks;
        break;
    }
    return finding;
}

static NOINLINE struct finding find_owner(void)
{
    struct walk *walk = state.walk;
    cpu_capture(&walk->captured);
    const enum walk_outcome outcome = walk_from_registers(walk, SHORT_WALK);
    const struct finding finding = read_frames(walk);
    if (outcome != WALK_CUT_OFF || finding.is_frameworks || finding.is_projects || finding.is_nobodys)
        return finding;
    walk_from_registers(walk, LONG_WALK);
    return read_frames(walk);
}

void bookkeeping_note_registration(void)
{
    if (!state.thread || tls.thread != state.thread || state.depth > 0)
        return;
    state.depth++;
    SIGNAL_FENCE();
    struct function *function = find_owner().function;
    if (function)
        note_registration(function);
    SIGNAL_FENCE();
    state.depth--;
}

void bookkeeping_before_event(struct thread *thread, const void *block, bool is_free)
{
    if (thread != state.thread || state.depth++ > 0)
        return;
    SIGNAL_FENCE();
    /* A free is often a tail call, which leaves no frame of the framework. So its blocks are remembered. */
    static char is_frameworks, is_unknown;
    const bool was_frameworks = block && table_find(&state.blocks, (uintptr_t)block, 0) == &is_frameworks;
    const struct finding finding = thread->pauses > 0 || (is_free && was_frameworks)
                                       ? (struct finding){.is_frameworks = true}
                                       : find_owner();
    const bool becomes_frameworks = finding.is_frameworks && !is_free;
    if (block && becomes_frameworks != was_frameworks)
        table_put(&state.blocks, (uintptr_t)block, 0, becomes_frameworks ? &is_frameworks : &is_unknown);
    /* When exit destroys a static string or container, no frame says whose it was. Such frees are left out,
     * because they would make net depend on the tests' own statics. */
    state.is_paused = thread->pauses == 0 && (finding.is_frameworks || (is_free && finding.is_nobodys));
    state.function = finding.is_projects ? finding.function : NULL;
    if (state.is_paused)
        one_thread_pause(thread);
    else
        state.before = counters_snapshot(thread->counting);
}

void bookkeeping_after_event(struct thread *thread)
{
    if (thread != state.thread || state.depth == 0)
        return;
    if (state.depth == 1 && state.is_paused)
        one_thread_resume(thread);
    else if (state.depth == 1 && state.function)
        state.function->counted = counts_sum(state.function->counted,
                                             counts_since(counters_snapshot(thread->counting), state.before));
    SIGNAL_FENCE();
    state.depth--;
}

bool bookkeeping_prepare(enum frame_owner (*owner_of)(const struct frame *frame))
{
    state.owner_of = owner_of;
    state.walk = known_walk_passes() ? pages_map(sizeof *state.walk) : NULL;
    return state.walk;
}

void bookkeeping_leave_out_of(struct window *window)
{
    if (!state.walk)
        return;
    state.window = window;
    state.thread = window ? tls.thread : NULL;
    tls.outside_tests = window;
    threads_update_fast_path();
}
