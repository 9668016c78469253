/* Loads Zydis, and translates what it decodes into a struct instruction. No other file uses the library. */
#include "patch/decoder.h"

#ifdef __x86_64__

#include "elf/private_library.h"

#include <Zydis/Zydis.h>

#ifdef ZYDIS_MAX_OPERAND_COUNT_VISIBLE /* version 4 */
#define STACK_WIDTH ZYDIS_STACK_WIDTH_64
#define DECODE_NAME "ZydisDecoderDecodeInstruction"
#define DECODE(...) decode(&decoder, NULL, __VA_ARGS__)
static __typeof__(ZydisDecoderDecodeInstruction) *decode;
#else
#define STACK_WIDTH ZYDIS_ADDRESS_WIDTH_64
#define DECODE_NAME "ZydisDecoderDecodeBuffer"
#define DECODE(...) decode(&decoder, __VA_ARGS__)
static __typeof__(ZydisDecoderDecodeBuffer) *decode;
#endif

static ZydisDecoder decoder;

const char *decoder_load(void)
{
    /* The layout of its structs changes with the minor version, which is why that is part of the soname. */
    static char problem[128] = "the instruction decoder, ";
    char name[32] = "libZydis.so.";
    text_append_number(name, sizeof name, ZYDIS_VERSION_MAJOR(ZYDIS_VERSION), 10, 1);
    text_append(name, sizeof name, ".");
    text_append_number(name, sizeof name, ZYDIS_VERSION_MINOR(ZYDIS_VERSION), 10, 1);

    const struct module *library = private_library_load(name, private_library_from_libc);
    __typeof__(ZydisDecoderInit) *init = library ? loaded_find_symbol(library, "ZydisDecoderInit") : NULL;
    decode = init ? loaded_find_symbol(library, DECODE_NAME) : NULL;
    if (decode && ZYAN_SUCCESS(init(&decoder, ZYDIS_MACHINE_MODE_LONG_64, STACK_WIDTH)))
        return NULL;
    text_append(problem, sizeof problem, name);
    text_append(problem, sizeof problem, ", could not be loaded; install Zydis");
    return problem;
}

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return INSTRUCTION_NOP;
    case ZYDIS_MNEMONIC_INT3:
        return INSTRUCTION_BREAKPOINT;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return INSTRUCTION_STOP;
    case ZYDIS_MNEMONIC_JMP:
        return INSTRUCTION_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return INSTRUCTION_CALL;
    default:
        return decoded->raw.imm[0].is_relative ? INSTRUCTION_CONDITIONAL : INSTRUCTION_PLAIN;
    }
}

bool decoder_decode(uintptr_t address, uintptr_t end, struct instruction *instruction)
{
    ZydisDecodedInstruction decoded;
    if (address >= end || !ZYAN_SUCCESS(DECODE((const void *)address, end - address, &decoded)))
        return false;
    const uintptr_t next_address = address + decoded.length;
    *instruction =
        (struct instruction){.kind = kind_of(&decoded), .length = decoded.length, .opcode = decoded.opcode};
    if (decoded.raw.imm[0].is_relative)
        instruction->target = next_address + (uintptr_t)decoded.raw.imm[0].value.s;
    if (!(decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM))
        return true;
    instruction->modrm_offset = decoded.raw.modrm.offset;
    instruction->uses_stack_pointer =
        decoded.attributes & ZYDIS_ATTRIB_HAS_SIB && decoded.raw.sib.base == 4 && !decoded.raw.rex.B;
    if (decoded.raw.modrm.mod == 0 && decoded.raw.modrm.rm == 5) {
        instruction->displacement_offset = decoded.raw.disp.offset;
        instruction->operand = next_address + (uintptr_t)decoded.raw.disp.value;
    }
    return true;
}

#endif
