/* Keeps each thread's open hooked calls, and runs their callbacks.
 *
 * The wrapper replaces a function's return address, so the real one is kept off the stack, in a frame record.
 * A thread has one record for each stack pointer at which it has called a hooked function, and reuses it only
 * for a later call at the same stack pointer. A record therefore stays valid while an unwinder reads it, or
 * while its coroutine is suspended. A signal handler's calls are at other stack pointers, so it may run at
 * any point. */
#include "patch/calls.h"

#include "base/memory.h"
#include "base/table.h"
#include "patch/hazards.h"
#include "patch/patch.h"
#include "runtime/lock.h"
#include "runtime/tls.h"

#include <pthread.h>
#include <signal.h>

extern INTERNAL const char __ehdr_start[], _etext[]; // NOLINT(bugprone-reserved-identifier): the linker's

/* A function that is reached by a tail call shares the frame of the function that jumped to it. */
struct call_record {
    struct hooked_call call;
    bool in_callback;
    struct call_record *earlier, *later;
};

struct frame_record {
    struct wrapper_frame wrapper;
    uintptr_t stack_pointer; /* the caller's */
    struct thread_calls *owner;
    struct frame_record *outer, *inner; /* `inner` means nothing in the innermost */
    bool is_open;
    struct call_record *last; /* the latest call that is open, or NULL */
    struct call_record first;
};

struct thread_calls {
    struct table frames; /* by stack pointer */
    struct frame_record *innermost;
    struct _Unwind_Exception *exception; /* see wrapper_personality */
    struct thread_calls *next_free;
};

static __thread struct thread_calls *own_calls __attribute__((tls_model("initial-exec")));
static struct thread_calls *free_calls;
static pthread_key_t exit_key;
static bool has_exit_key;

struct callback {
    struct hooked_call *call;
    const uintptr_t *registers;
    bool accepted;
};

static void run_enter(void *arg)
{
    struct callback *callback = arg;
    callback->accepted = callback->call->hook->enter(callback->call, callback->registers);
}

static void run_leave(void *arg)
{
    const struct callback *callback = arg;
    callback->call->hook->leave(callback->call, callback->registers);
}

INLINE bool run_callback(void (*run)(void *), struct hooked_call *call, const uintptr_t *registers)
{
    struct callback callback = {call, registers, false};
    if (LIKELY(WRAPPER_ALLOWS_QUICK && call->hook->is_quick))
        run(&callback);
    else
        wrapper_call_keeping_vectors(run, &callback);
    return callback.accepted;
}

INLINE void link_frame(struct thread_calls *calls, struct frame_record *frame)
{
    frame->outer = calls->innermost;
    SIGNAL_FENCE();
    calls->innermost = frame;
    SIGNAL_FENCE();
    frame->is_open = true;
    if (frame->outer)
        frame->outer->inner = frame;
}

INLINE void unlink_frame(struct thread_calls *calls, struct frame_record *frame)
{
    frame->is_open = false;
    SIGNAL_FENCE();
    if (LIKELY(calls->innermost == frame)) {
        calls->innermost = frame->outer;
        return;
    }
    frame->inner->outer = frame->outer;
    if (frame->outer)
        frame->outer->inner = frame->inner;
}

INLINE void close_frame(struct frame_record *frame, const uintptr_t *result, const uintptr_t *frame_address)
{
    for (struct call_record *record; (record = frame->last); frame->last = record->earlier) {
        if (LIKELY(!record->in_callback)) {
            record->call.frame = frame_address;
            record->in_callback = true;
            SIGNAL_FENCE();
            run_callback(run_leave, &record->call, result);
        } else if (record->call.hook->interrupted) {
            record->call.hook->interrupted(&record->call);
        }
        SIGNAL_FENCE();
    }
    unlink_frame(frame->owner, frame);
}

static NOINLINE void abandon_frame(struct frame_record *frame)
{
    close_frame(frame, NULL, NULL);
}

bool calls_are_open(void)
{
    return own_calls && own_calls->innermost;
}

bool calls_any_open(bool (*matches)(const struct hook *, const struct hook *), const struct hook *hook)
{
    for (const struct frame_record *frame = own_calls ? own_calls->innermost : NULL; frame;
         frame = frame->outer)
        for (const struct call_record *record = frame->last; record; record = record->earlier)
            if (matches(record->call.hook, hook))
                return true;
    return false;
}

void calls_leave_all(void)
{
    while (calls_are_open())
        abandon_frame(own_calls->innermost);
}

static void release_calls(void *unused)
{
    (void)unused;
    own_calls->next_free = free_calls;
    free_calls = own_calls;
    own_calls = NULL;
}

static void at_thread_exit(void *unused)
{
    calls_leave_all();
    lock_run(release_calls, unused);
}

static struct thread_calls *obtain_calls(void)
{
    if (own_calls)
        return own_calls;
    own_calls = free_calls ? free_calls : arena_alloc(sizeof *own_calls);
    if (own_calls)
        free_calls = own_calls->next_free;
    if (has_exit_key)
        pthread_setspecific(exit_key, own_calls);
    return own_calls;
}

struct frame_request {
    uintptr_t stack_pointer;
    struct frame_record *frame;
};

static void add_frame(void *arg)
{
    struct frame_request *request = arg;
    struct thread_calls *calls = obtain_calls();
    struct frame_record *frame = calls ? arena_alloc(sizeof *frame) : NULL;
    request->frame = frame && table_put(&calls->frames, request->stack_pointer, 0, frame) ? frame : NULL;
    if (request->frame)
        *frame = (struct frame_record){.stack_pointer = request->stack_pointer, .owner = calls};
}

/* If the record for this stack pointer is still open, its call was left in a way that the shim cannot see, or
 * a coroutine library copied its stack away. That call may still return, so the new one gets a new record. */
static void renew_frame(void *arg)
{
    const struct frame_request *request = arg;
    if (request->frame)
        abandon_frame(request->frame);
    lock_run(add_frame, arg);
}

INLINE struct frame_record *obtain_frame(uintptr_t stack_pointer)
{
    struct frame_record *frame = LIKELY(own_calls) ? table_find(&own_calls->frames, stack_pointer, 0) : NULL;
    if (LIKELY(frame && !frame->is_open))
        return frame;
    struct frame_request request = {stack_pointer, frame};
    wrapper_call_keeping_vectors(renew_frame, &request);
    return request.frame;
}

static uintptr_t return_zero(void)
{
    return 0;
}

/* Opens a call in a frame, and returns the code to run. The frame is open afterwards if any call in it is. */
INLINE void *open_call(struct frame_record *frame, struct call_record *record, const struct hook *hook,
                       const uintptr_t *arguments)
{
    if (LIKELY(!frame->is_open))
        link_frame(frame->owner, frame);
    record->call.hook = hook;
    record->call.return_address = frame->wrapper.return_address;
    record->call.data[0] = 0;
    record->call.is_skipped = false;
    record->in_callback = true;
    SIGNAL_FENCE();
    frame->last = record;
    SIGNAL_FENCE();
    if (LIKELY(run_callback(run_enter, &record->call, arguments))) {
        SIGNAL_FENCE();
        record->in_callback = false;
        return hook->original;
    }
    if (!(frame->last = record->earlier))
        unlink_frame(frame->owner, frame);
    return record->call.is_skipped ? (void *)return_zero : hook->original;
}

static void add_record(void *arg)
{
    struct call_record *earlier = arg, *later = arena_alloc(sizeof *later);
    if (later)
        later->earlier = earlier;
    earlier->later = later;
}

/* A function that is already open in this frame is not opened again, so a loop of tail calls needs no more
 * memory as it runs. */
static NOINLINE void *open_tail_call(struct frame_record *frame, const struct hook *hook,
                                     const uintptr_t *arguments)
{
    if (frame->owner != own_calls)
        return hook->original;
    for (const struct call_record *record = frame->last; record; record = record->earlier)
        if (record->call.hook == hook)
            return hook->original;
    if (frame->last && !frame->last->later)
        wrapper_call_keeping_vectors(add_record, frame->last);
    struct call_record *record = frame->last ? frame->last->later : &frame->first;
    return record ? open_call(frame, record, hook, arguments) : hook->original;
}

struct wrapper_decision wrapper_entered(const struct hook *hook, const uintptr_t *arguments,
                                        uintptr_t stack_pointer, uintptr_t return_address,
                                        uintptr_t saved_register)
{
    const struct wrapper_decision jump = {NULL, hook->original};
    if (UNLIKELY(tls.mode & MODE_PRIVATE))
        return jump;
    if (UNLIKELY(return_address == (uintptr_t)wrapper_return_for_libgcc ||
                 return_address == (uintptr_t)wrapper_return_for_libunwind))
        return (struct wrapper_decision){
            NULL, open_tail_call((struct frame_record *)saved_register, hook, arguments)};
    if (UNLIKELY(hook->ignores_shim) && return_address >= (uintptr_t)__ehdr_start &&
        return_address < (uintptr_t)_etext)
        return jump;
    struct frame_record *frame = obtain_frame(stack_pointer);
    if (UNLIKELY(!frame))
        return jump;
    frame->wrapper = (struct wrapper_frame){return_address, saved_register};
    void *code = open_call(frame, &frame->first, hook, arguments);
    return (struct wrapper_decision){frame->is_open ? &frame->wrapper : NULL, code};
}

void wrapper_returned(struct wrapper_frame *wrapper, const uintptr_t *result, const uintptr_t *frame_address)
{
    struct frame_record *frame = (struct frame_record *)wrapper;
    if (LIKELY(frame->owner == own_calls && frame->is_open)) {
        close_frame(frame, result, frame_address);
    } else if (frame->is_open) {
        for (const struct call_record *record = frame->last; record; record = record->earlier)
            if (record->call.hook->returned_elsewhere)
                record->call.hook->returned_elsewhere(&record->call);
    } else if (own_calls && own_calls->exception) {
        struct _Unwind_Exception *exception = own_calls->exception;
        own_calls->exception = NULL;
        wrapper_libunwind_resume(exception);
    }
}

/* Finds the hooked call that the unwinder has reached: the nearest open frame above the unwinder's own stack
 * pointer. If the unwinder runs on a signal stack and none lies above, it is the innermost. */
static struct frame_record *next_frame_above(uintptr_t stack_pointer)
{
    struct frame_record *nearest = NULL;
    for (struct frame_record *frame = own_calls->innermost; frame; frame = frame->outer)
        if (frame->stack_pointer > stack_pointer &&
            (!nearest || frame->stack_pointer < nearest->stack_pointer))
            nearest = frame;
    return nearest ? nearest : own_calls->innermost;
}

/* The wrapper's personality routine, which runs as an exception, a panic or a thread's cancellation passes a
 * hooked call. It cannot use _Unwind_GetCFA to find that call, because the unwinder may be linked statically
 * into the program, with hidden symbols. */
_Unwind_Reason_Code wrapper_personality(int version, _Unwind_Action actions, uint64_t language,
                                        struct _Unwind_Exception *exception, struct _Unwind_Context *context)
{
    (void)version, (void)language, (void)context;
    if (!(actions & _UA_CLEANUP_PHASE) || !calls_are_open())
        return _URC_CONTINUE_UNWIND;
    abandon_frame(next_frame_above((uintptr_t)__builtin_frame_address(0)));
    if (!(actions & _UA_HANDLER_FRAME) || !wrapper_libunwind_resume)
        return _URC_CONTINUE_UNWIND;
    /* LLVM's unwinder identifies the handler's frame by its stack pointer, which the wrapper shares with its
     * caller, and aborts unless that frame installs a context. So the wrapper resumes as if the function had
     * returned, and wrapper_returned continues the unwinding. */
    own_calls->exception = exception;
    return _URC_INSTALL_CONTEXT;
}

/* Whether the thread is running on its signal stack, which a jump to `to` leaves. */
static bool leaves_signal_stack(uintptr_t to, stack_t *stack)
{
    return SYS(sigaltstack, NULL, stack) == 0 && stack->ss_flags & SS_ONSTACK &&
           to - (uintptr_t)stack->ss_sp > stack->ss_size;
}

static void abandon_between(uintptr_t low, uintptr_t high)
{
    for (struct frame_record *frame = own_calls->innermost; frame; frame = frame->outer)
        if (frame->stack_pointer >= low && frame->stack_pointer <= high)
            abandon_frame(frame);
}

void calls_jump(uintptr_t from, uintptr_t to)
{
    stack_t stack;
    if (!leaves_signal_stack(to, &stack)) {
        abandon_between(from, to);
        return;
    }
    abandon_between(from, (uintptr_t)stack.ss_sp + stack.ss_size);
    while (own_calls->innermost && own_calls->innermost->stack_pointer <= to)
        abandon_frame(own_calls->innermost);
}

const char *calls_hook(const struct symbol *function, struct hook *hook)
{
    if (!has_exit_key)
        has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
    const char *hazard = hazard_of(function);
    return hazard ? hazard : patch_wrap(function, (void *)wrapper_entry, hook, &hook->original);
}
