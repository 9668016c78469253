/* Gets an instruction's unwind rule from libunwind, by symbolic execution of one step.
 *
 * libunwind applies the DWARF call frame information (CFI) to a frame whose registers hold tags in place of
 * values, and a load from a tagged address gives a new tag. Each of the caller's registers then comes out as
 * a tag plus an offset. For example, if the stack pointer comes out as TAG(rbp) + 16, the CFA is rbp + 16. */
#include "stacks/unwind_rules.h"

#include "base/memory.h"
#include "patch/wrapper.h"
#include "stacks/libunwind.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

/* The registers have the first tags, and the loads the rest. No tag is an address that a process can have. */
enum { LOAD_LIMIT = 2 * REGISTERS, TAG_SHIFT = 40, NO_TAG = -1 };
#define TAG(number) ((UINT64_C(1) << 62) + ((uint64_t)(number) << TAG_SHIFT))

enum { HIDDEN_LIMIT = 256 };

/* The search for one instruction's rule. The accessors get it as their last argument. */
struct query {
    const struct libunwind *libunwind;
    const struct mapping *mapping;
    uintptr_t address, function;
    struct rule rule;
    size_t load_count;
    uint64_t loads[LOAD_LIMIT]; /* the tagged addresses that were read */
    size_t read_count;          /* of words in the unwind tables */
    uintptr_t last_read;
    size_t hidden_count;
    uintptr_t hidden[HIDDEN_LIMIT]; /* the addresses of CFI opcodes that libunwind is shown as DW_CFA_nop */
    union {
        unw_cursor_t cursor;
        unw_word_t room[4096]; /* the largest cursor of any version with this soname */
    };
};

/* The number of the tag that gives `value` when a 32-bit offset is added to it, or NO_TAG. */
static int tag_of(uint64_t value)
{
    const uint64_t number = (value - TAG(0) + (UINT64_C(1) << 31)) >> TAG_SHIFT;
    const int64_t offset = (int64_t)(value - TAG(number));
    return number < REGISTERS + LOAD_LIMIT && offset == (int32_t)offset ? (int)number : NO_TAG;
}

/* The start of .eh_frame_hdr. A table of the FDEs, sorted by address, follows it. */
struct eh_frame_header {
    uint8_t version_and_encodings[4];
    int32_t eh_frame;
    uint32_t count;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info,
                          int needs_unwind_info, void *arg)
{
    /* Every linker writes version 1, with four bytes for the pointer, the count and each half of a row. */
    static const uint8_t usual[] = {1, 0x1b, 0x03, 0x3b};
    struct query *query = arg;
    const struct eh_frame_header *header = (const struct eh_frame_header *)query->mapping->eh_frame_hdr;
    if (!header || memcmp(header->version_and_encodings, usual, sizeof usual) != 0)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = query->mapping->start,
        .end_ip = query->mapping->end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = (uintptr_t)header,
                  .table_len = header->count,
                  .table_data = (uintptr_t)(header + 1)},
    };
    const int result =
        query->libunwind->search_unwind_table(space, address, &table, info, needs_unwind_info, arg);
    query->function = result < 0 ? 0 : info->start_ip;
    return result;
}

static int load_tagged(struct query *query, uint64_t address, unw_word_t *value)
{
    size_t load = 0;
    while (load < query->load_count && query->loads[load] != address)
        load++;
    if (load == LOAD_LIMIT)
        return -UNW_EBADFRAME;
    query->load_count += load == query->load_count;
    query->loads[load] = address;
    *value = TAG(REGISTERS + load);
    return 0;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes, void *arg)
{
    (void)space;
    struct query *query = arg;
    /* If an executable's segments have gaps between them, its tables lie outside the mapping of its code. */
    const bool is_in_mapping =
        address >= query->mapping->start && address <= query->mapping->end - sizeof *value;
    if (UNLIKELY(!is_in_mapping) && tag_of(address) != NO_TAG)
        return load_tagged(query, address, value);
    if (writes || (UNLIKELY(!is_in_mapping) && !address_is_readable(address)))
        return -UNW_EBADFRAME;
    memcpy(value, (const void *)address, sizeof *value);
    for (size_t i = 0; i < query->hidden_count; i++)
        if (query->hidden[i] - address < sizeof *value)
            ((uint8_t *)value)[query->hidden[i] - address] = 0;
    query->read_count++;
    query->last_read = address;
    return 0;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int writes, void *arg)
{
    (void)space;
    if (writes || number < 0 || number >= REGISTERS)
        return -UNW_EBADREG;
    *value = number == REGISTER_PC ? ((const struct query *)arg)->address : TAG(number);
    return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind sets the type
static int get_dyn_info_list_addr(unw_addr_space_t space, unw_word_t *list, void *arg)
{
    (void)space, (void)list, (void)arg;
    return -UNW_ENOINFO;
}

/* Expresses a value as an offset from the CFA or from a register. `cfa` is 0 while that is not known. */
static struct rule_value as_offset(uint64_t value, uint64_t cfa)
{
    const int tag = tag_of(value);
    if (tag != NO_TAG && tag == tag_of(cfa))
        return (struct rule_value){.offset = (int32_t)(value - cfa), .base = BASE_CFA};
    if (tag != NO_TAG && tag < REGISTERS)
        return (struct rule_value){.offset = (int32_t)(value - TAG(tag)), .base = (uint8_t)tag};
    return (struct rule_value){.base = BASE_NONE};
}

/* The same, or as the word that is stored at such an offset. */
static struct rule_value as_value(const struct query *query, uint64_t value, uint64_t cfa)
{
    const int tag = tag_of(value);
    if (tag < REGISTERS || value != TAG(tag))
        return as_offset(value, cfa);
    struct rule_value loaded = as_offset(query->loads[tag - REGISTERS], cfa);
    loaded.is_loaded = true;
    return loaded;
}

/* Completes a rule with a lasting copy of its list of `count` registers. */
static struct rule with_registers(struct rule rule, const struct rule_value *changed)
{
    struct rule_value *kept = rule.cfa.base < REGISTERS ? arena_alloc(rule.count * sizeof *kept) : NULL;
    if (!kept)
        return (struct rule){.kind = RULE_UNREADABLE};
    rule.changed = memcpy(kept, changed, rule.count * sizeof *kept);
    return rule;
}

/* Reads the rule from a cursor that has been stepped. */
static struct rule read_rule(struct query *query, bool is_signal_frame)
{
    __typeof__(unw_get_reg) *get_reg = query->libunwind->get_reg;
    unw_word_t cfa = 0, value;
    get_reg(&query->cursor, UNW_REG_SP, &cfa);
    struct rule rule = {.kind = RULE_STEP, .is_signal_frame = is_signal_frame, .return_register = UNW_REG_IP};
    const int cfa_tag = tag_of(cfa);
    rule.cfa_addend = cfa_tag >= REGISTERS ? (int32_t)(cfa - TAG(cfa_tag)) : 0;
    rule.cfa = as_value(query, cfa_tag >= REGISTERS ? TAG(cfa_tag) : cfa, 0);
    struct rule_value changed[REGISTERS];
    for (int number = 0; number < REGISTERS; number++) {
        const bool is_known = get_reg(&query->cursor, number, &value) == 0;
        if (number == REGISTER_SP || (is_known && (value == TAG(number) || value == query->address)))
            continue;
        changed[rule.count] = is_known ? as_value(query, value, cfa) : (struct rule_value){.base = BASE_NONE};
        changed[rule.count++].target = (uint8_t)number;
    }
    return with_registers(rule, changed);
}

/* Is called for each row of the function's CFI table in turn, and stops at the one that covers the address.
 */
static int visit_row(void *arg, void *row, size_t size, unw_word_t start, unw_word_t end)
{
    (void)size, (void)start;
    struct query *query = arg;
    if (query->address >= end)
        return 0;
    /* On aarch64 the library judges by the instructions, and version 1.8.1 takes ordinary ones for a
     * trampoline. */
    const bool is_signal_frame =
        !SIGNAL_RETURN_LACKS_CFI && query->libunwind->is_signal_frame(&query->cursor) > 0;
    unw_word_t return_address;
    if (query->libunwind->apply_reg_state(&query->cursor, row) >= 0 &&
        query->libunwind->get_reg(&query->cursor, UNW_REG_IP, &return_address) == 0)
        query->rule = return_address ? read_rule(query, is_signal_frame) : (struct rule){.kind = RULE_LAST};
    return -UNW_ESTOPUNWIND;
}

/* Returns -UNW_ESTOPUNWIND once it has reached the address. Unlike unw_step, it never guesses a frame. */
static int visit_rows(struct query *query)
{
    query->read_count = 0;
    const int result = query->libunwind->init_remote(&query->cursor, query->libunwind->space, query);
    return result < 0 ? result : query->libunwind->reg_states_iterate(&query->cursor, visit_row, query);
}

/* Before version 1.7, libunwind rejects the opcode that marks a signed return address on aarch64. A walk
 * strips every return address anyway, so the opcode can be hidden. It lies in the word that was read last,
 * where an operand may have the same value: the opcode is the byte whose hiding lets libunwind get further.
 */
static bool hide_rejected_opcode(struct query *query, int *result)
{
    enum { DW_CFA_AARCH64_negate_ra_state = 0x2d };
    const uintptr_t word = query->last_read;
    const size_t read_count = query->read_count;
    for (uintptr_t at = word; at < word + sizeof(unw_word_t) && query->hidden_count < HIDDEN_LIMIT; at++) {
        if (*(const uint8_t *)at != DW_CFA_AARCH64_negate_ra_state)
            continue;
        query->hidden[query->hidden_count++] = at;
        const int retried = visit_rows(query);
        if (retried == -UNW_ESTOPUNWIND || query->read_count > read_count) {
            *result = retried;
            return true;
        }
        query->hidden_count--;
    }
    return false;
}

/* The wrapper of a hooked function has two copies of its call, which is four bytes long. libunwind cannot
 * read the CFI of the copy for libgcc, so this gives the same place in the other. See patch/wrapper.h. */
static uintptr_t readable_copy(uintptr_t address)
{
    const uintptr_t start = (uintptr_t)wrapper_return_for_libgcc - 4;
    const uintptr_t size = (uintptr_t)wrapper_return_for_libunwind - (uintptr_t)wrapper_return_for_libgcc;
    return address - start < size ? address + size : address;
}

struct rule unwind_rules_find(const struct mapping *mapping, uintptr_t address, uintptr_t *function)
{
    static const unw_accessors_t accessors = {.find_proc_info = find_proc_info,
                                              .get_dyn_info_list_addr = get_dyn_info_list_addr,
                                              .access_mem = access_mem,
                                              .access_reg = access_reg};
    /* The lock guards it. It is too large to clear for each address. */
    static struct query query;
    query.libunwind = libunwind_load(&accessors);
    query.mapping = mapping;
    query.address = readable_copy(address);
    query.rule = (struct rule){.kind = RULE_UNREADABLE};
    query.function = query.load_count = query.hidden_count = 0;
    int result = query.libunwind ? visit_rows(&query) : -UNW_EUNSPEC;
    while (result == -UNW_EINVAL && query.function && hide_rejected_opcode(&query, &result))
        continue;
    *function = query.function;
    return result == -UNW_ENOINFO && !query.function ? (struct rule){.kind = RULE_LAST} : query.rule;
}

bool unwind_rules_find_signal_return(uintptr_t address, struct rule *rule)
{
#ifdef __aarch64__
    /* mov x8, __NR_rt_sigreturn; svc 0. The stack holds a siginfo_t, and then the interrupted context. */
    static const uint32_t code[] = {0xd2801168, 0xd4000001};
    const uintptr_t start = address + 1;
    if (start % sizeof *code != 0 || !address_is_readable(start) ||
        memcmp((const void *)start, code, sizeof code) != 0)
        return false;
    struct rule_value saved[REGISTERS];
    for (size_t number = 0; number < REGISTERS; number++)
        saved[number] = (struct rule_value){(int32_t)(number * sizeof(uintptr_t)), BASE_CFA,
                                            .is_loaded = true, .target = (uint8_t)number};
    const struct rule_value context = {sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs),
                                       .base = REGISTER_SP};
    *rule = with_registers((struct rule){.kind = RULE_STEP,
                                         .is_signal_frame = true,
                                         .return_register = REGISTER_PC,
                                         .count = REGISTERS,
                                         .cfa = context},
                           saved);
    return true;
#else
    (void)address, (void)rule;
    return false;
#endif
}
