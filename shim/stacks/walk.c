/* Applies each frame's rule to the registers, from the innermost frame outwards. */
#include "stacks/walk.h"

#include "base/memory.h"
#include "runtime/lock.h"
#include "stacks/stack_ids.h"

/* A step can end at a word that cannot be read: wrong unwind tables, or a coroutine's made-up first frame,
 * can point anywhere. */
enum step { STEP_DONE, STEP_UNREADABLE, STEP_LACKS_REGISTER };

INLINE uint64_t bit(unsigned number)
{
    return UINT64_C(1) << number;
}

INLINE enum step read_slot(struct walk *walk, uintptr_t slot, uintptr_t *value)
{
    const uintptr_t page = slot >> PAGE_SHIFT;
    uintptr_t *readable = &walk->readable[page % LENGTH(walk->readable)];
    if (UNLIKELY(slot % sizeof slot != 0 || (*readable != page + 1 && !address_is_readable(slot))))
        return STEP_UNREADABLE;
    *readable = page + 1;
    *value = *(const uintptr_t *)slot;
    if (LIKELY(walk->word_count < LENGTH(walk->words)))
        walk->words[walk->word_count++] = (struct stack_word){(const uintptr_t *)slot, *value};
    else
        walk->repeatable = false;
    return STEP_DONE;
}

/* Makes sure that `walk->registers.at[number]` is the register's value. */
INLINE enum step read_register(struct walk *walk, unsigned number)
{
    struct walk_registers *registers = &walk->registers;
    if (UNLIKELY(!(registers->known & bit(number))))
        return STEP_LACKS_REGISTER;
    if (!(registers->unread & bit(number)))
        return STEP_DONE;
    registers->unread &= ~bit(number);
    return read_slot(walk, registers->at[number], &registers->at[number]);
}

INLINE enum step find_cfa(struct walk *walk, const struct rule *rule, uintptr_t *cfa)
{
    enum step result = read_register(walk, rule->cfa.base);
    *cfa = walk->registers.at[rule->cfa.base] + (uintptr_t)(intptr_t)rule->cfa.offset;
    if (UNLIKELY(rule->cfa.is_loaded) && result == STEP_DONE) {
        result = read_slot(walk, *cfa, cfa);
        *cfa += (uintptr_t)(intptr_t)rule->cfa_addend;
    }
    return result;
}

/* Turns the registers into the caller's. Every new value is found before any old one is replaced. */
INLINE enum step step(struct walk *walk, const struct rule *rule)
{
    struct walk_registers *registers = &walk->registers;
    uintptr_t cfa, values[REGISTERS];
    const enum step result = find_cfa(walk, rule, &cfa);
    if (result != STEP_DONE)
        return result;
    uint64_t changed = 0, known = 0, unread = 0;
    const size_t count = rule->count;
    for (size_t i = 0; i < count; i++) {
        const struct rule_value value = rule->changed[i];
        const bool from_register =
            UNLIKELY(value.base < REGISTERS) && read_register(walk, value.base) == STEP_DONE;
        values[i] = (from_register ? registers->at[value.base] : cfa) + (uintptr_t)(intptr_t)value.offset;
        changed |= bit(value.target);
        known |= (uint64_t)(from_register || value.base == BASE_CFA) << value.target;
        unread |= (uint64_t)value.is_loaded << value.target;
    }
    registers->at[REGISTER_SP] = cfa;
    for (size_t i = 0; i < count; i++)
        registers->at[rule->changed[i].target] = values[i];
    registers->known = ((registers->known | bit(REGISTER_SP)) & ~changed) | known;
    registers->unread = (registers->unread & ~(changed | bit(REGISTER_SP))) | unread;
    return read_register(walk, rule->return_register);
}

static enum walk_outcome follow_rules(struct walk *walk, uintptr_t address, size_t depth)
{
    walk->repeatable = true;
    walk->word_count = walk->frame_count = 0;
    /* A return address may be the first byte of the next function; the byte before it is in the call. */
    for (bool interrupted = false; address;) {
        if (walk->frame_count == depth)
            return WALK_CUT_OFF;
        const struct frame *found = frames_at(address - !interrupted);
        if (!found)
            return WALK_NO_MEMORY;
        walk->found[walk->frame_count++] = found;
        if (found->rule.kind != RULE_STEP)
            return found->rule.kind == RULE_LAST ? WALK_WHOLE : WALK_CUT_OFF;
        const enum step result = step(walk, &found->rule);
        if (result != STEP_DONE)
            return result == STEP_UNREADABLE ? WALK_WHOLE : WALK_LACKS_REGISTER;
        address = return_address_plain(walk->registers.at[found->rule.return_register]);
        interrupted = found->rule.is_signal_frame;
        /* The caller's return address is no longer in this register. Marking it unknown keeps a rule that
         * leaves it unchanged from repeating one frame for ever. */
        walk->registers.known &= ~bit(found->rule.return_register);
    }
    return WALK_WHOLE;
}

enum walk_outcome walk_from_frame(struct walk *walk, const uintptr_t *frame, size_t depth)
{
    struct walk_registers *registers = &walk->registers;
    registers->at[REGISTER_SP] = (uintptr_t)(frame + 2);
    registers->at[REGISTER_FP] = (uintptr_t)frame;
    registers->known = bit(REGISTER_SP) | bit(REGISTER_FP);
    registers->unread = bit(REGISTER_FP);
    return follow_rules(walk, frame[1], depth);
}

enum walk_outcome walk_from_registers(struct walk *walk, size_t depth)
{
    struct walk_registers *registers = &walk->registers;
    for (size_t number = 0; number < REGISTERS; number++)
        registers->at[number] = (uintptr_t)&walk->captured.at[number];
    registers->at[REGISTER_SP] = walk->captured.at[REGISTER_SP];
    registers->known = REGISTERS_CAPTURED | bit(REGISTER_SP);
    registers->unread = REGISTERS_CAPTURED;
    return follow_rules(walk, walk->captured.at[REGISTER_PC], depth);
}

/* The state of interning a walk's frames as a stack id, from the outermost frame inwards. */
struct descent {
    struct walk *walk;
    size_t frames_left, length;
    uint32_t stack;
};

/* Interns frames until `id_of` returns 0. A stack mostly shares its outer frames with the previous one, whose
 * ids are reused without a lookup. */
INLINE void descend(struct descent *descent, uint32_t (*id_of)(struct stack))
{
    struct walk *walk = descent->walk;
    size_t length = descent->length, left = descent->frames_left;
    uint32_t stack = descent->stack;
    for (; left > 0; left--) {
        const struct frame *frame = walk->found[left - 1];
        if (frame->in_shim)
            continue;
        if (length >= walk->path_length || walk->path[length].frame != frame->id) {
            walk->path_length = length;
            walk->path[length].frame = frame->id;
            if (!(walk->path[length].stack = id_of((struct stack){stack, frame->id})))
                break;
            walk->path_length++;
        }
        stack = walk->path[length++].stack;
    }
    *descent = (struct descent){walk, left, length, stack};
}

static void descend_adding(void *descent)
{
    descend(descent, stack_ids_add);
}

uint32_t walk_stack(struct walk *walk, enum walk_outcome outcome)
{
    size_t count = walk->frame_count;
    const bool is_unreadable = count < WALK_DEPTH_LIMIT;
    if (outcome == WALK_NO_MEMORY ||
        (outcome != WALK_WHOLE && !(walk->found[count++] = frames_cut_off(is_unreadable))))
        return 0;
    struct descent descent = {walk, .frames_left = count};
    descend(&descent, stack_ids_find);
    /* Everything beneath a new stack is new too, so the lock is taken once for all of it. */
    if (descent.frames_left > 0)
        lock_run(descend_adding, &descent);
    return descent.frames_left == 0 ? descent.stack : 0;
}
