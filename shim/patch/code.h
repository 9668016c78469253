/* The machine code of a patch. One file in this folder implements it for each processor. */
#pragma once

#include "elf/symbols.h"

#include <string.h>

enum { CODE_LIMIT = 128 };

/* A buffer of instructions that will run at `address`. */
struct code {
    uintptr_t address;
    size_t length;
    uint8_t bytes[CODE_LIMIT];
};

INLINE void code_append(struct code *code, const void *bytes, size_t length)
{
    memcpy(code->bytes + code->length, bytes, length);
    code->length += length;
}

/* Where the next instruction will run. */
INLINE uintptr_t code_end(const struct code *code)
{
    return code->address + code->length;
}

/* The largest distance between a function and its trampoline. */
extern INTERNAL const uintptr_t code_reach;

/* Loads the decoder, if the processor needs one. Returns NULL, or why there is none. In MODE_PRIVATE. */
const char *code_load_decoder(void);

/* Whether a hardware shadow stack is on: CET on x86-64, or GCS on aarch64. */
bool code_has_shadow_stack(void);

/* Appends a trampoline: the instructions that a jump at the function's entry would overwrite, and a jump to
 * the rest. Sets `covered` to their length. Returns NULL, or why they cannot be moved. */
const char *code_move_entry(struct code *code, const struct symbol *function, size_t *covered);

/* Appends a jump to anywhere. */
void code_far_jump(struct code *code, uintptr_t target);

/* Appends code that puts `hook` where wrapper_entry expects it. */
void code_pass_hook(struct code *code, uintptr_t hook);

/* Appends code that puts `value` in the register of the sixth integer argument. */
void code_pass_sixth_argument(struct code *code, uintptr_t value);

/* Appends the jump that replaces a function's first `covered` bytes. `target` is within `code_reach`. */
void code_entry_jump(struct code *code, uintptr_t target, size_t covered);

/* Reasons that more than one processor gives. */
#define CODE_LOOPS_BACK "it jumps back into its first instructions"
#define CODE_CANNOT_MOVE "one of its first instructions cannot be moved"
#define CODE_HAS_BREAKPOINT "a debugger has a breakpoint at its start"
