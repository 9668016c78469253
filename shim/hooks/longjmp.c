/* The longjmp family. A jump leaves hooked functions without returning from them, and one from a signal
 * handler can leave the shim's own code half way. */
#undef _FORTIFY_SOURCE /* which would rename three of these functions to the fourth */

#include "cpu/cpu.h"
#include "patch/calls.h"
#include "process/startup.h"
#include "runtime/next.h"
#include "stacks/tracer.h"
#include "windows/one_thread.h"

#include <setjmp.h>

/* The stack pointer that a jump restores. glibc mangles it with the pointer guard, which this recovers from a
 * jump buffer whose stack pointer is known. */
static uintptr_t target_of(const struct __jmp_buf_tag *buffer)
{
    jmp_buf own;
    (void)_setjmp(own);
    const uintptr_t here = cpu_stack_pointer();
    return cpu_scrambled_stack_pointer(buffer) ^ cpu_scrambled_stack_pointer(own) ^ here;
}

/* A jump out of a signal handler may abandon the shim's own code half way. This resets that code's state. */
static void forget_interrupted_work(void)
{
    struct thread *thread = tls.thread;
    tls.mode &= ~(unsigned)(MODE_NESTED | MODE_FORWARDED);
    threads_update_fast_path();
    if (!thread)
        return;
    tracer_abandon(thread);
    if (thread->in_window_call)
        one_thread_repair(thread);
    thread->in_window_call = false;
}

static void before_jump(const struct __jmp_buf_tag *buffer)
{
    startup_prepare();
    if (tls.mode & MODE_PRIVATE)
        return;
    forget_interrupted_work();
    if (calls_are_open())
        calls_jump((uintptr_t)__builtin_frame_address(0), target_of(buffer));
}

#define DEFINE_JUMP(name)                       \
    EXPORT void name(jmp_buf buffer, int value) \
    {                                           \
        before_jump(buffer);                    \
        next.name(buffer, value);               \
        __builtin_unreachable();                \
    }

EXPORT _Noreturn void __longjmp_chk(jmp_buf buffer, int value); // NOLINT(bugprone-reserved-identifier)

DEFINE_JUMP(longjmp)
DEFINE_JUMP(_longjmp)
DEFINE_JUMP(siglongjmp)
DEFINE_JUMP(__longjmp_chk)
