/* Implements cpu.h for aarch64. */
#include "cpu/cpu.h"

#ifdef __aarch64__

#include <elf.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

/* `hint 34` is `bti c`. Where branch target identification is on, a call through the GOT must land on one. */
__asm__(".pushsection .text\n"
        ".globl cpu_call_on_stack, cpu_capture\n"
        ".hidden cpu_call_on_stack, cpu_capture\n"
        ".balign 4\n"
        ".type cpu_call_on_stack, %function\n"
        "cpu_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    hint 34\n"
        "    stp x29, x30, [sp, -16]!\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa x29, 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov sp, x2\n"
        "    blr x1\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], 16\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size cpu_call_on_stack, . - cpu_call_on_stack\n"
        ".type cpu_capture, %function\n"
        "cpu_capture:\n"
        "    .cfi_startproc\n"
        "    hint 34\n"
        "    stp x19, x20, [x0, 19 * 8]\n"
        "    stp x21, x22, [x0, 21 * 8]\n"
        "    stp x23, x24, [x0, 23 * 8]\n"
        "    stp x25, x26, [x0, 25 * 8]\n"
        "    stp x27, x28, [x0, 27 * 8]\n"
        "    stp x29, x30, [x0, 29 * 8]\n"
        "    mov x1, sp\n"
        "    stp x1, x30, [x0, 31 * 8]\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size cpu_capture, . - cpu_capture\n"
        ".popsection");

uintptr_t cpu_scrambled_stack_pointer(const void *jump_buffer)
{
    return ((const uintptr_t *)jump_buffer)[13];
}

NOINLINE uintptr_t cpu_stack_pointer(void)
{
    return (uintptr_t)__builtin_dwarf_cfa();
}

void cpu_name(char name[static 64])
{
    name[0] = '\0';
    text_append(name, 64, "aarch64");
    if (getauxval(AT_HWCAP) & HWCAP_CPUID) {
        uint64_t model;
        __asm__("mrs %0, midr_el1" : "=r"(model));
        text_append(name, 64, " 0x");
        text_append_number(name, 64, model, 16, 8);
    }
}

static bool read_registers(long tid, long set, void *into, size_t size)
{
    return SYS(ptrace, PTRACE_GETREGSET, tid, set, (&(struct iovec){into, size})) == 0;
}

bool cpu_read_thread(long tid, struct cpu_thread *thread)
{
    struct {
        struct user_regs_struct general;
        struct user_fpsimd_struct vectors;
    } all;
    uintptr_t pointer = 0;
    if (!read_registers(tid, NT_PRSTATUS, &all.general, sizeof all.general) ||
        !read_registers(tid, NT_PRFPREG, &all.vectors, sizeof all.vectors) ||
        !read_registers(tid, NT_ARM_TLS, &pointer, sizeof pointer))
        return false;
    memcpy(thread->registers, &all, sizeof all);
    thread->size = sizeof all;
    thread->descriptor = pointer - ((uintptr_t)__builtin_thread_pointer() - (uintptr_t)pthread_self());
    thread->live_stack = all.general.sp;
    return true;
}

#endif
