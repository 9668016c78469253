/* The dynamic section, symbols and relocations of a module, read from memory. They need no file, and are
 * there in a stripped module too. */
#pragma once

#include "elf/file.h"

#ifdef __x86_64__
enum { RELOCATION_RELATIVE = R_X86_64_RELATIVE };
#else
enum { RELOCATION_RELATIVE = R_AARCH64_RELATIVE };
#endif

struct relocation {
    uint32_t type;
    uintptr_t *place;
    uintptr_t addend;
    const Elf64_Sym *symbol;
    const char *name; /* of the symbol; empty if there is none */
};

/* Whether a relocation stores its symbol's address: in a GOT slot, or in an initialised pointer. */
INLINE bool relocation_is_address(const struct relocation *relocation)
{
    const uint32_t type = relocation->type;
#ifdef __x86_64__
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#else
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#endif
}

/* An entry of the dynamic section, as a number or as a run-time address. It is 0 or NULL if it is absent. */
uint64_t loaded_value(const struct module *module, Elf64_Sxword tag);
const void *loaded_pointer(const struct module *module, Elf64_Sxword tag);

/* Finds the first symbols of .dynsym, which include all the undefined ones. Returns false if the module is
 * unloaded or has no table. */
bool loaded_find_imports(const struct module *module, struct elf_table *table);

/* The same for the whole table. */
bool loaded_find_table(const struct module *module, struct elf_table *table);

/* The address of a symbol that the module exports, or NULL. This is a linear search, which ignores symbol
 * versions and does not call the resolver of an indirect function. */
void *loaded_find_symbol(const struct module *module, const char *name);

/* Calls visit(relocation, arg) for each entry of .rela.dyn and .rela.plt. */
void loaded_each_relocation(const struct module *module, void (*visit)(const struct relocation *, void *),
                            void *arg);
