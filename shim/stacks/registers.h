/* What a walk of the stack needs to know about the processor. Registers have their DWARF numbers. */
#pragma once

#include "cpu/cpu.h"

#ifdef __x86_64__

enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTERS };

/* The registers that cpu_capture stores, other than the stack pointer: rbx, rbp and r12 to r15. */
#define REGISTERS_CAPTURED UINT64_C(0xf048)

/* Whether the caller's stack pointer is always two words above a function's frame address. */
enum { FRAME_ADDRESS_GIVES_SP = true };

/* Whether the code that a signal handler returns to has no call frame information (CFI). */
enum { SIGNAL_RETURN_LACKS_CFI = false };

INLINE uintptr_t return_address_plain(uintptr_t address)
{
    return address;
}

#else

enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_PC = 32, REGISTERS };

/* x19 to x30. */
#define REGISTERS_CAPTURED UINT64_C(0x7ff80000)

enum { FRAME_ADDRESS_GIVES_SP = false, SIGNAL_RETURN_LACKS_CFI = true };

/* Removes the signature from a return address. The instruction is xpaclri, which older processors ignore. */
INLINE uintptr_t return_address_plain(uintptr_t address)
{
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link));
    return link;
}

#endif
