/* The wrapper for x86-64. It keeps its frame in rbx, and saves every register that a callback may change:
 * with -fipa-ra, a caller relies on those that the function itself leaves alone. */
#include "patch/wrapper.h"

#ifdef __x86_64__

#include "runtime/tls.h"

#include <cpuid.h>

__asm__(".pushsection .text\n"
        /* Makes a frame and saves the registers, with the arguments first and in order, and rax at 48. */
        ".macro save_registers\n"
        "    push %rbp\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .cfi_rel_offset %rbp, 0\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    sub $336, %rsp\n"
        "    and $-16, %rsp\n"
        "    .set place, 0\n"
        "    .irp name, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11\n"
        "    mov %\\name, place(%rsp)\n"
        "    .set place, place + 8\n"
        "    .endr\n"
        "    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movaps %xmm\\number, 80 + 16 * \\number(%rsp)\n"
        "    .endr\n"
        ".endm\n"
        /* Undoes that, and changes no flag. */
        ".macro restore_registers above\n"
        "    .set place, 0\n"
        "    .irp name, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11\n"
        "    mov place(%rsp), %\\name\n"
        "    .set place, place + 8\n"
        "    .endr\n"
        "    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movaps 80 + 16 * \\number(%rsp), %xmm\\number\n"
        "    .endr\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, \\above\n"
        "    .cfi_restore %rbp\n"
        ".endm\n"

        ".globl wrapper_entry, call_with_xsave\n"
        ".hidden wrapper_entry, call_with_xsave\n"

        /* The hook lies on top of the return address. Its place is reused for the original's address, which
         * the red zone protects once it is popped. */
        ".type wrapper_entry, @function\n"
        "wrapper_entry:\n"
        "    .cfi_startproc\n"
        "    .cfi_def_cfa_offset 16\n"
        "    endbr64\n"
        "    save_registers\n"
        "    mov 8(%rbp), %rdi\n"
        "    mov %rsp, %rsi\n"
        "    lea 24(%rbp), %rdx\n"
        "    mov 16(%rbp), %rcx\n"
        "    mov %rbx, %r8\n"
        "    call wrapper_entered\n"
        "    mov %rdx, 8(%rbp)\n"
        "    test %rax, %rax\n"
        "    cmovnz %rax, %rbx\n"
        "    restore_registers 16\n"
        "    lea 8(%rsp), %rsp\n"
        "    .cfi_def_cfa_offset 8\n"
        "    jnz 1f\n"
        "    jmp *-8(%rsp)\n"
        "1:  cmpq $0, wrapper_libunwind_resume(%rip)\n"
        "    lea 8(%rsp), %rsp\n"
        "    .cfi_def_cfa_offset 0\n"
        "    jne wrapper_call_for_libunwind\n"
        "    .cfi_endproc\n"
        ".size wrapper_entry, . - wrapper_entry\n"

        ".macro call_original unwinder, excess\n"
        ".globl wrapper_return_for_\\unwinder\n"
        ".hidden wrapper_return_for_\\unwinder\n"
        ".type wrapper_call_for_\\unwinder, @function\n"
        "wrapper_call_for_\\unwinder:\n"
        "    .cfi_startproc\n"
        "    .cfi_personality 0x1b, wrapper_personality\n"
        "    .cfi_def_cfa_offset \\excess\n"
        "    .if \\excess\n"
        "    .cfi_escape 0x14, 7, \\excess / 8\n" /* the caller's rsp is that far below the CFA */
        "    .endif\n"
        "    .cfi_escape 0x10, 3, 2, 0x73, 8\n"  /* the caller's rbx is saved at rbx + 8 */
        "    .cfi_escape 0x10, 16, 2, 0x73, 0\n" /* the return address is saved at rbx */
        "    call *-16(%rsp)\n"
        "wrapper_return_for_\\unwinder:\n"
        "    push (%rbx)\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    jmp wrapper_leave\n"
        "    .cfi_endproc\n"
        ".size wrapper_call_for_\\unwinder, . - wrapper_call_for_\\unwinder\n"
        ".endm\n"
        "call_original libgcc, 8\n"
        "call_original libunwind, 0\n"

        ".type wrapper_leave, @function\n"
        "wrapper_leave:\n"
        "    .cfi_startproc\n"
        "    .cfi_escape 0x10, 3, 2, 0x73, 8\n"
        "    save_registers\n"
        "    mov %rbx, %rdi\n"
        "    mov 8(%rbx), %rbx\n"
        "    .cfi_same_value %rbx\n"
        "    lea 48(%rsp), %rsi\n"
        "    mov %rbp, %rdx\n"
        "    call wrapper_returned\n"
        "    restore_registers 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size wrapper_leave, . - wrapper_leave\n"

        /* Saves the AVX and AVX-512 registers. xrstor needs the header, at 512, to start out as zeros. */
        ".type call_with_xsave, @function\n"
        "call_with_xsave:\n"
        "    .cfi_startproc\n"
        "    push %rdx\n"
        "    .cfi_def_cfa_offset 16\n"
        "    mov %rdx, %rcx\n"
        "    .irp place, 512, 520, 528, 536, 544, 552, 560, 568\n"
        "    movq $0, \\place(%rcx)\n"
        "    .endr\n"
        "    mov $0xe6, %eax\n"
        "    xor %edx, %edx\n"
        "    xsave (%rcx)\n"
        "    call *%rsi\n"
        "    pop %rcx\n"
        "    .cfi_def_cfa_offset 8\n"
        "    mov $0xe6, %eax\n"
        "    xor %edx, %edx\n"
        "    xrstor (%rcx)\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size call_with_xsave, . - call_with_xsave\n"
        ".popsection");

/* In the standard XSAVE format, the AVX-512 registers end at this offset. */
enum { XSAVE_SIZE = 2688 };

struct xsave_area {
    _Alignas(64) char bytes[XSAVE_SIZE];
    bool is_taken;
};

/* An area is too large for a coroutine's stack, so calls borrow one of these. One that is abandoned by a fork
 * or a jump stays taken. */
static struct xsave_area areas[128];

void call_with_xsave(void *arg, void (*job)(void *), struct xsave_area *area);

static NOINLINE bool has_xsave(void)
{
    unsigned features, unused;
    __cpuid(1, unused, unused, features, unused);
    return features & bit_OSXSAVE;
}

static COLD void call_with_area_on_stack(void (*job)(void *), void *arg)
{
    struct xsave_area area;
    call_with_xsave(arg, job, &area);
}

void wrapper_call_keeping_vectors(void (*job)(void *), void *arg)
{
    static enum { UNKNOWN, ABSENT, PRESENT } xsave;
    if (UNLIKELY(LOAD_ACQUIRE(xsave) == UNKNOWN))
        STORE_RELEASE(xsave, has_xsave() ? PRESENT : ABSENT);
    if (UNLIKELY(xsave == ABSENT)) {
        job(arg);
        return;
    }
    /* Each thread starts at its own place, so that threads seldom share a cache line. */
    const size_t first = (uintptr_t)&tls * 0x9e3779b97f4a7c15 >> 32;
    for (size_t i = 0; i < LENGTH(areas); i++) {
        struct xsave_area *area = &areas[(first + i) % LENGTH(areas)];
        if (LIKELY(!__atomic_test_and_set(&area->is_taken, __ATOMIC_ACQUIRE))) {
            call_with_xsave(arg, job, area);
            __atomic_clear(&area->is_taken, __ATOMIC_RELEASE);
            return;
        }
    }
    call_with_area_on_stack(job, arg);
}

#endif
