/* The code that belongs to an allocator, so that the memory that it maps is not taken for the program's. An
 * allocator also maps memory outside its entry points: as it starts, and on threads of its own. */
#pragma once

#include "elf/symbols.h"

/* Call these three under the lock. */
void allocator_code_add_module(const struct module *module);
void allocator_code_add_function(const struct module *module, const struct symbol *function);

/* A module without symbols may hold an allocator. It is examined when it first maps memory, because that is
 * slow, and an allocator that is in use always does. */
void allocator_code_add_suspect(const struct module *module, enum symbol_table symbols);

/* Whether the code at `caller`, which is mapping memory with these flags of mmap, belongs to an allocator.
 * Sets a fault if that allocator has no symbols. Takes no lock. */
bool allocator_code_contains(uintptr_t caller, int flags);

/* The detail of the fault for a module whose allocator has no symbols. */
const char *allocator_code_lacks_symbols(const struct module *module, enum symbol_table symbols);
