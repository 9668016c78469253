/* Implements cpu.h for x86-64. */
#include "cpu/cpu.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { RED_ZONE = 128, KERNEL_ERESTARTNOHAND = 514 };

__asm__(".pushsection .text\n"
        ".globl cpu_call_on_stack, cpu_capture\n"
        ".hidden cpu_call_on_stack, cpu_capture\n"
        ".type cpu_call_on_stack, @function\n"
        "cpu_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size cpu_call_on_stack, . - cpu_call_on_stack\n"
        ".type cpu_capture, @function\n"
        "cpu_capture:\n"
        "    .cfi_startproc\n"
        "    mov %rbx, 3 * 8(%rdi)\n"
        "    mov %rbp, 6 * 8(%rdi)\n"
        "    lea 8(%rsp), %rax\n"
        "    mov %rax, 7 * 8(%rdi)\n"
        "    mov %r12, 12 * 8(%rdi)\n"
        "    mov %r13, 13 * 8(%rdi)\n"
        "    mov %r14, 14 * 8(%rdi)\n"
        "    mov %r15, 15 * 8(%rdi)\n"
        "    mov (%rsp), %rax\n"
        "    mov %rax, 16 * 8(%rdi)\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size cpu_capture, . - cpu_capture\n"
        ".popsection");

uintptr_t cpu_scrambled_stack_pointer(const void *jump_buffer)
{
    const uintptr_t rotated = ((const uintptr_t *)jump_buffer)[6];
    return rotated >> 17 | rotated << (64 - 17);
}

NOINLINE uintptr_t cpu_stack_pointer(void)
{
    return (uintptr_t)__builtin_dwarf_cfa();
}

void cpu_name(char name[static 64])
{
    unsigned words[13] = {0};
    for (size_t i = 0; i < 3; i++)
        __cpuid(0x80000002 + (unsigned)i, words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]);
    const char *brand = (const char *)words;
    name[0] = '\0';
    text_append(name, 64, brand + strspn(brand, " "));
    for (size_t end = strlen(name); end > 0 && name[end - 1] == ' '; end--)
        name[end - 1] = '\0';
}

bool cpu_read_thread(long tid, struct cpu_thread *thread)
{
    struct user_regs_struct general;
    if (SYS(ptrace, PTRACE_GETREGS, tid, NULL, &general) != 0)
        return false;
    /* A few calls, such as epoll_wait, fail when their thread is stopped. This has them restarted instead. */
    const bool is_in_call = (long)general.orig_rax >= 0;
    if (is_in_call && (long)general.rax == -EINTR)
        SYS(ptrace, PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), -KERNEL_ERESTARTNOHAND);
    /* No vector register survives a call of libc, so in a system call they hold only stale pointers. */
    struct iovec vectors = {(char *)thread->registers + sizeof general,
                            sizeof thread->registers - sizeof general};
    if (is_in_call || SYS(ptrace, PTRACE_GETREGSET, tid, NT_X86_XSTATE, &vectors) != 0)
        vectors.iov_len = 0;
    memcpy(thread->registers, &general, sizeof general);
    thread->size = sizeof general + vectors.iov_len;
    thread->descriptor = general.fs_base;
    thread->live_stack = general.rsp - RED_ZONE;
    return true;
}

#endif
