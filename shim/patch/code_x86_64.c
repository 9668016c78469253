/* Moves the first instructions of an x86-64 function, to make room for a jump of five bytes. */
#include "patch/code.h"

#ifdef __x86_64__

#include "patch/decoder.h"

enum {
    JUMP_LENGTH = 5,
    FUNCTION_ALIGNMENT = 16,
    OUTSIDE_LIMIT = 256, /* instructions that are followed for each jump out of a function */
    OUTSIDE_PATHS = 16,
};

/* A rel32 displacement reaches 2 GB. The other gigabyte is for the RIP-relative operands of moved
 * instructions. */
const uintptr_t code_reach = UINT64_C(1) << 30;

#define APPEND(code, ...) code_append(code, (const uint8_t[]){__VA_ARGS__}, sizeof(uint8_t[]){__VA_ARGS__})

/* The bytes that the jump replaces. */
struct entry {
    uintptr_t start, end;
};

const char *code_load_decoder(void)
{
    return decoder_load();
}

bool code_has_shadow_stack(void)
{
    /* This is rdsspq %rax, which does nothing where there is no shadow stack. */
    uint64_t pointer = 0;
    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));
    return pointer;
}

/* Stores the distance from the end of the code to `target`, at `offset`. Returns false if it is too far. */
static bool set_displacement(struct code *code, size_t offset, uintptr_t target)
{
    const intptr_t distance = (intptr_t)(target - code_end(code));
    const int32_t displacement = (int32_t)distance;
    memcpy(code->bytes + offset, &displacement, sizeof displacement);
    return displacement == distance;
}

static bool append_displacement(struct code *code, uintptr_t target)
{
    code->length += sizeof(int32_t);
    return set_displacement(code, code->length - sizeof(int32_t), target);
}

static bool append_jump(struct code *code, uintptr_t target)
{
    APPEND(code, 0xe9);
    return append_displacement(code, target);
}

/* Pushes a word, and changes no register or flag. */
static void append_push(struct code *code, uint64_t word)
{
    APPEND(code, 0x68); /* push $low */
    code_append(code, &(uint32_t){(uint32_t)word}, sizeof(uint32_t));
    APPEND(code, 0xc7, 0x44, 0x24, 0x04); /* movl $high, 4(%rsp) */
    code_append(code, &(uint32_t){(uint32_t)(word >> 32)}, sizeof(uint32_t));
}

static bool append_copy(struct code *code, uintptr_t address, const struct instruction *instruction)
{
    const size_t start = code->length;
    code_append(code, (const void *)address, instruction->length);
    return !instruction->displacement_offset ||
           set_displacement(code, start + instruction->displacement_offset, instruction->operand);
}

/* A call becomes a push and a jump, so the callee returns into the function itself. The trampoline has no
 * unwind information, and must not be in a stack. */
static bool append_call(struct code *code, uintptr_t address, const struct instruction *call)
{
    append_push(code, address + call->length);
    if (call->target)
        return append_jump(code, call->target);
    uint8_t *modrm = code->bytes + code->length + call->modrm_offset;
    if (call->uses_stack_pointer || !append_copy(code, address, call))
        return false;
    const uint8_t operation = 7 << 3, near_call = 2 << 3, near_jump = 4 << 3;
    const bool is_near = (*modrm & operation) == near_call;
    *modrm ^= near_call ^ near_jump;
    return is_near;
}

/* Only Jcc has a rel32 form. loop, jrcxz and xbegin cannot be moved. */
static bool append_conditional(struct code *code, const struct instruction *branch)
{
    if (branch->opcode < 0x70 || branch->opcode > 0x8f)
        return false;
    APPEND(code, 0x0f, (uint8_t)(0x80 | (branch->opcode & 0x0f)));
    return append_displacement(code, branch->target);
}

static bool append_moved(struct code *code, uintptr_t address, const struct instruction *instruction)
{
    if (instruction->kind == INSTRUCTION_CALL)
        return append_call(code, address, instruction);
    if (instruction->kind == INSTRUCTION_CONDITIONAL)
        return append_conditional(code, instruction);
    return instruction->target ? append_jump(code, instruction->target)
                               : append_copy(code, address, instruction);
}

static bool ends_path(const struct instruction *instruction)
{
    return instruction->kind == INSTRUCTION_STOP || instruction->kind == INSTRUCTION_JUMP ||
           instruction->kind == INSTRUCTION_BREAKPOINT;
}

/* Whether a function that is shorter than the jump is followed by enough padding. */
static bool is_padded(const struct symbol *function)
{
    uintptr_t at = function->address + function->size;
    const uintptr_t boundary = (at + FUNCTION_ALIGNMENT - 1) & -(uintptr_t)FUNCTION_ALIGNMENT;
    struct instruction filler;
    while (decoder_decode(at, boundary, &filler) &&
           (filler.kind == INSTRUCTION_NOP || filler.kind == INSTRUCTION_BREAKPOINT))
        at += filler.length;
    return at == boundary && boundary >= function->address + JUMP_LENGTH;
}

static bool leads_inside(const struct instruction *instruction, struct entry entry)
{
    return (instruction->target > entry.start && instruction->target < entry.end) ||
           (instruction->operand > entry.start && instruction->operand < entry.end);
}

static bool is_branch_out(const struct instruction *instruction, const struct symbol *function)
{
    return instruction->target && instruction->kind != INSTRUCTION_CALL &&
           instruction->target - function->address >= function->size &&
           instruction->target >= function->section_start;
}

/* Follows a branch out of the function, such as one to its .cold part, and returns whether that code jumps
 * back into the bytes that the patch overwrites. */
static bool comes_back_inside(uintptr_t target, const struct symbol *function, struct entry entry)
{
    uintptr_t paths[OUTSIDE_PATHS] = {target};
    size_t count = 1;
    for (size_t steps = 0; count > 0 && steps < OUTSIDE_LIMIT; steps++) {
        const uintptr_t at = paths[--count];
        struct instruction instruction;
        if (!decoder_decode(at, function->section_end, &instruction))
            continue;
        if (leads_inside(&instruction, entry))
            return true;
        if (is_branch_out(&instruction, function) && count + 1 < OUTSIDE_PATHS)
            paths[count++] = instruction.target;
        if (!ends_path(&instruction))
            paths[count++] = at + instruction.length;
    }
    return false;
}

static const char *check_branches(const struct symbol *function, struct entry entry)
{
    const uintptr_t end = function->address + function->size;
    struct instruction instruction;
    for (uintptr_t at = function->address; at < end; at += instruction.length) {
        if (!decoder_decode(at, function->section_end, &instruction))
            return "it holds bytes that the decoder does not know as instructions";
        if (leads_inside(&instruction, entry) ||
            (instruction.target == entry.start && instruction.kind != INSTRUCTION_CALL) ||
            (is_branch_out(&instruction, function) && comes_back_inside(instruction.target, function, entry)))
            return CODE_LOOPS_BACK;
    }
    return NULL;
}

const char *code_move_entry(struct code *code, const struct symbol *function, size_t *covered)
{
    const uintptr_t start = function->address, end = start + function->size;
    struct instruction instruction = {0};
    uintptr_t at = start;
    for (; at < start + JUMP_LENGTH && at < end; at += instruction.length) {
        if (instruction.kind == INSTRUCTION_CALL)
            return "it makes a call that returns into its first instructions";
        if (!decoder_decode(at, function->section_end, &instruction))
            return CODE_CANNOT_MOVE;
        if (instruction.kind == INSTRUCTION_BREAKPOINT)
            return CODE_HAS_BREAKPOINT;
        if (!append_moved(code, at, &instruction))
            return CODE_CANNOT_MOVE;
    }
    if (at < start + JUMP_LENGTH && (!ends_path(&instruction) || !is_padded(function)))
        return "it is too short to hold a jump";
    *covered = at < start + JUMP_LENGTH ? JUMP_LENGTH : at - start;
    append_jump(code, at);
    return check_branches(function, (struct entry){start, start + *covered});
}

void code_far_jump(struct code *code, uintptr_t target)
{
    APPEND(code, 0xff, 0x25, 0, 0, 0, 0); /* jmp *0(%rip) */
    code_append(code, &target, sizeof target);
}

void code_pass_hook(struct code *code, uintptr_t hook)
{
    /* One push of the whole word lets the processor forward it to the load that follows. */
    APPEND(code, 0xff, 0x35, 2, 0, 0, 0); /* push 2(%rip) */
    APPEND(code, 0xeb, sizeof hook);      /* jmp over the word */
    code_append(code, &hook, sizeof hook);
}

void code_pass_sixth_argument(struct code *code, uintptr_t value)
{
    APPEND(code, 0x49, 0xb9); /* movabs $value, %r9 */
    code_append(code, &value, sizeof value);
}

void code_entry_jump(struct code *code, uintptr_t target, size_t covered)
{
    append_jump(code, target);
    /* The function must still decode, in case it is patched again. */
    while (code->length < covered)
        APPEND(code, 0xcc);
}

#endif
