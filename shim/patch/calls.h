/* Runs callbacks when a function is entered and left. The function keeps its registers and its stack. */
#pragma once

#include "elf/symbols.h"
#include "patch/wrapper.h"

struct hook;

/* One call of a hooked function. */
struct hooked_call {
    const struct hook *hook;
    /* A frame address whose return address is in the function's caller, for attribution_allocated. It is
     * valid only in `leave`, after a normal return. */
    const uintptr_t *frame;
    uintptr_t return_address; /* in the function's caller */
    uintptr_t data[9];        /* for `enter` to fill and `leave` to read */
    bool is_skipped; /* if `enter` sets this and returns false, the function does not run, and returns 0 */
};

/* The callbacks of one hooked function. To give them more data, embed this as the first member of a larger
 * struct. They run on the calling thread, without the lock, perhaps in a signal handler, and must keep errno.
 * They are skipped for calls that the shim makes in MODE_PRIVATE. */
struct hook {
    /* `arguments` are the integer argument registers: WRAPPER_ARGUMENTS of them. If it returns false, `leave`
     * is not called. It is not called when a chain of tail calls comes back to a function that is still open.
     */
    bool (*enter)(struct hooked_call *call, const uintptr_t *arguments);

    /* `result` points at the integer result. It is NULL if the function was left by an exception, a longjmp
     * or the end of its thread. After a fork, both processes leave the call. It is not called when the
     * process ends (see `calls_leave_all`). */
    void (*leave)(struct hooked_call *call, const uintptr_t *result);

    /* Optional. Called instead when a signal handler has jumped out of the middle of `enter` or `leave`.
     * data[0] is zero unless `enter` has set it. */
    void (*interrupted)(struct hooked_call *call);

    /* Optional. Called on the thread where a coroutine returns from a call that it made on another. The call
     * stays open on that other thread. It must keep to the rule of `is_quick`. */
    void (*returned_elsewhere)(const struct hooked_call *call);

    /* Skips saving the AVX and AVX-512 registers, which takes a few hundred cycles. The callbacks must then
     * use wrapper_call_keeping_vectors around lock_run and anything else that calls libc's string
     * functions. */
    bool is_quick;

    /* Calls that the shim itself makes are not the program's. Set this for functions of the C library. */
    bool ignores_shim;

    void *original; /* set by calls_hook */
};

/* Hooks one function with `hook`, which must never be freed or used for another function. Needs
 * `patch_prepare`, and returns what `patch_replace` does. Under the lock. */
const char *calls_hook(const struct symbol *function, struct hook *hook);

/* Whether any call is open on this thread. */
bool calls_are_open(void);

/* Whether matches(open, hook) is true for the hook of some call that is open on this thread. */
bool calls_any_open(bool (*matches)(const struct hook *open, const struct hook *hook),
                    const struct hook *hook);

/* Leaves every call that is open on this thread, innermost first. The functions can still return. */
void calls_leave_all(void);

/* Leaves the calls that a longjmp abandons. The arguments are the stack pointers before and after it.
 * Some call must be open. */
void calls_jump(uintptr_t from, uintptr_t to);
