/* Everything that depends on the processor. One file in this folder implements it for each. */
#pragma once

#include "base/common.h"

/* Calls job(arg) on the stack that ends at `top`. */
void cpu_call_on_stack(void *arg, void (*job)(void *), void *top);

/* The stack pointer in a jump buffer, still XORed with glibc's pointer guard (PTR_MANGLE). */
uintptr_t cpu_scrambled_stack_pointer(const void *jump_buffer);

/* The caller's stack pointer. */
uintptr_t cpu_stack_pointer(void);

/* Writes the processor's model name. */
void cpu_name(char name[static 64]);

/* Registers, indexed by their DWARF numbers. */
struct cpu_registers {
    uintptr_t at[36];
};

/* Stores the caller's instruction pointer, stack pointer and callee-saved registers. */
void cpu_capture(struct cpu_registers *registers);

/* Another thread's state. */
struct cpu_thread {
    uintptr_t descriptor; /* its pthread_t */
    uintptr_t live_stack; /* the lowest address of its stack that may be in use */
    size_t size;          /* of what `registers` holds, in bytes */
    uintptr_t registers[512];
};

/* Reads a thread that the caller has stopped with ptrace. Returns false if it is not stopped. */
bool cpu_read_thread(long tid, struct cpu_thread *thread);
