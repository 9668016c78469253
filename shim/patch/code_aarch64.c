/* Moves the first instruction of an aarch64 function, to make room for a branch. All instructions have one
 * length and few are relative to the pc, so this needs no decoder. x16 and x17 are free at any call. */
#include "patch/code.h"

#ifdef __aarch64__

enum { LENGTH_OF_ONE = 4, X5 = 5, X16 = 16, X17 = 17, LINK_REGISTER = 30 };

const uintptr_t code_reach = 120 << 20;

/* The PC-relative branches, with the position and width of their offset field. */
static const struct branch {
    uint32_t mask, value;
    unsigned shift, width;
    bool is_conditional, links;
} branches[] = {
    {0xfc000000, 0x14000000, 0, 26, false, false}, /* b */
    {0xfc000000, 0x94000000, 0, 26, false, true},  /* bl */
    {0xff000000, 0x54000000, 5, 19, true, false},  /* b.cond */
    {0x7e000000, 0x34000000, 5, 19, true, false},  /* cbz, cbnz */
    {0x7e000000, 0x36000000, 5, 14, true, false},  /* tbz, tbnz */
};

const char *code_load_decoder(void)
{
    return NULL;
}

bool code_has_shadow_stack(void)
{
    /* This is chkfeat, which clears the bit if the guarded control stack is on. */
    register uint64_t features __asm__("x16") = 1;
    __asm__ volatile("hint 40" : "+r"(features));
    return !features;
}

static uintptr_t signed_field(uint32_t instruction, unsigned shift, unsigned width)
{
    return (uintptr_t)((int64_t)((uint64_t)instruction << (64 - shift - width)) >> (64 - width));
}

static const struct branch *branch_of(uint32_t instruction)
{
    for (size_t i = 0; i < LENGTH(branches); i++)
        if ((instruction & branches[i].mask) == branches[i].value)
            return &branches[i];
    return NULL;
}

static uintptr_t target_of(const uint32_t *instruction, const struct branch *branch)
{
    return (uintptr_t)instruction + signed_field(*instruction, branch->shift, branch->width) * LENGTH_OF_ONE;
}

static void append(struct code *code, uint32_t instruction)
{
    code_append(code, &instruction, sizeof instruction);
}

static void append_branch(struct code *code, uintptr_t target)
{
    append(code, 0x14000000 | ((uint32_t)((target - code_end(code)) / LENGTH_OF_ONE) & 0x03ffffff));
}

/* A movz and three movk. */
static void append_constant(struct code *code, uint32_t destination, uint64_t value)
{
    for (uint32_t part = 0; part < 4; part++, value >>= 16)
        append(code,
               (part ? 0xf2800000 : 0xd2800000) | part << 21 | (uint32_t)(value & 0xffff) << 5 | destination);
}

void code_far_jump(struct code *code, uintptr_t target)
{
    append_constant(code, X17, target);
    append(code, 0xd61f0000 | X17 << 5); /* br x17 */
}

static void move_branch(struct code *code, const uint32_t *instruction, const struct branch *branch)
{
    const uintptr_t rest = (uintptr_t)(instruction + 1);
    if (branch->is_conditional) {
        /* The same test, which now skips the branch to the rest of the function. */
        const uint32_t distance = ((UINT32_C(1) << branch->width) - 1) << branch->shift;
        append(code, (*instruction & ~distance) | UINT32_C(2) << branch->shift);
        append_branch(code, rest);
    }
    if (branch->links)
        append_constant(code, LINK_REGISTER, rest);
    /* A direct branch needs no landing pad where branch targets are checked. */
    const uintptr_t target = target_of(instruction, branch), range = 128 << 20;
    if (target - code_end(code) + range < 2 * range)
        append_branch(code, target);
    else
        code_far_jump(code, target);
}

static const char *move_other(struct code *code, const uint32_t *at)
{
    const uint32_t instruction = *at;
    if ((instruction & 0xffe0001f) == 0xd4200000) /* brk */
        return CODE_HAS_BREAKPOINT;
    if ((instruction & 0xfeff0000) == 0xd63f0000) /* blr, which would return into the moved code */
        return CODE_CANNOT_MOVE;
    if ((instruction & 0x3b000000) == 0x18000000) /* a load of a literal */
        return CODE_CANNOT_MOVE;
    if ((instruction & 0x1f000000) == 0x10000000) { /* adr, adrp */
        const uintptr_t distance = signed_field(instruction, 5, 19) << 2 | (instruction >> 29 & 3);
        const unsigned shift = instruction >> 31 ? 12 : 0;
        append_constant(code, instruction & 31, (((uintptr_t)at >> shift) + distance) << shift);
    } else {
        append(code, instruction);
    }
    append_branch(code, (uintptr_t)(at + 1));
    return NULL;
}

const char *code_move_entry(struct code *code, const struct symbol *function, size_t *covered)
{
    const uint32_t *first = (const uint32_t *)function->address;
    for (const uint32_t *at = first; at < first + function->size / LENGTH_OF_ONE; at++) {
        const struct branch *branch = branch_of(*at);
        if (branch && !branch->links && target_of(at, branch) == function->address)
            return CODE_LOOPS_BACK;
    }
    *covered = LENGTH_OF_ONE;
    const struct branch *branch = branch_of(*first);
    if (!branch)
        return move_other(code, first);
    move_branch(code, first, branch);
    return NULL;
}

void code_pass_hook(struct code *code, uintptr_t hook)
{
    append_constant(code, X16, hook);
}

void code_pass_sixth_argument(struct code *code, uintptr_t value)
{
    append_constant(code, X5, value);
}

void code_entry_jump(struct code *code, uintptr_t target, size_t covered)
{
    (void)covered;
    append_branch(code, target);
}

#endif
