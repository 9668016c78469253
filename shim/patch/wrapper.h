/* The assembly code around a hooked function. One file in this folder implements it for each processor.
 *
 * The wrapper takes the return address off the stack and calls the function itself, so arguments on the stack
 * stay where they are. It keeps its own state in a `wrapper_frame`, which a callee-saved register points at,
 * and its unwind table leads there. */
#pragma once

#include "base/common.h"

#include <unwind.h>

/* The number of integer argument registers. For a function that returns its result in memory, the other two
 * are the indexes in `arguments` of the result's address, and of the first declared argument. */
#ifdef __x86_64__
enum { WRAPPER_ARGUMENTS = 6, WRAPPER_RESULT_ADDRESS = 0, WRAPPER_FIRST_AFTER_RESULT = 1 };
#else
enum { WRAPPER_ARGUMENTS = 8, WRAPPER_RESULT_ADDRESS = 8, WRAPPER_FIRST_AFTER_RESULT = 0 };
#endif

/* The assembly code and its unwind table know these offsets. */
struct wrapper_frame {
    uintptr_t return_address;
    uintptr_t saved_register; /* the caller's value of the register that points here */
};

/* Tells the wrapper where to go on. Without a frame it jumps there, and does not see the function return. */
struct wrapper_decision {
    struct wrapper_frame *frame;
    void *original;
};

/* What the wrapper calls. They are defined in calls.c. */
struct hook;
struct wrapper_decision wrapper_entered(const struct hook *hook, const uintptr_t *arguments,
                                        uintptr_t stack_pointer, uintptr_t return_address,
                                        uintptr_t saved_register);
void wrapper_returned(struct wrapper_frame *frame, const uintptr_t *result, const uintptr_t *frame_address);
_Unwind_Reason_Code wrapper_personality(int version, _Unwind_Action actions, uint64_t language,
                                        struct _Unwind_Exception *exception, struct _Unwind_Context *context);

/* Where a patch jumps to. */
extern INTERNAL const char wrapper_entry[];

/* The wrapper's frame has a size of zero, so its canonical frame address (CFA) equals its callee's. libgcc
 * identifies frames by their CFA, so its unwind table gives a CFA one word higher, and a rule that corrects
 * the stack pointer. The libunwinds ignore such a rule, so theirs gives the real CFA. Each table covers its
 * own copy of the call instruction, and these are the two return addresses. */
extern INTERNAL const char wrapper_return_for_libgcc[], wrapper_return_for_libunwind[];

/* _Unwind_Resume, if the program's exceptions go through a libunwind, and otherwise NULL. */
extern INTERNAL void (*wrapper_libunwind_resume)(struct _Unwind_Exception *);

/* The wrapper keeps only the low 128 bits of the vector registers, which is all that the shim's own code
 * changes. This calls job(arg) and keeps the rest, which libc's string functions change. */
void wrapper_call_keeping_vectors(void (*job)(void *), void *arg);

/* Whether the shim's own code leaves the upper halves alone. It may not if it is built for AVX, or without
 * optimisation, which calls memcpy for struct copies. */
#if defined __OPTIMIZE__ && !defined __AVX__
#define WRAPPER_ALLOWS_QUICK true
#else
#define WRAPPER_ALLOWS_QUICK false
#endif
