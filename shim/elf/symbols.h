/* The functions of a module, from the symbol table in its file. Call these under the lock. */
#pragma once

#include "runtime/modules.h"

struct symbol {
    const char *name;  /* as the linker spells it; valid only during the visit */
    uintptr_t address; /* in this process */
    size_t size;
    uintptr_t section_start, section_end; /* all between these is code that can be read */
    bool is_local;
    bool is_indirect;        /* the address is that of a resolver, which picks the real function */
    bool is_writable;        /* the code lies in a writable section */
    bool has_own_convention; /* it expects more registers to be kept than the usual calling convention does */
};

/* Which table a module's functions were found in. */
enum symbol_table {
    SYMBOLS_NONE,     /* the file cannot be read, or is no longer the one that was loaded */
    SYMBOLS_EXPORTED, /* the file is stripped, so only its exported functions are known */
    SYMBOLS_ALL,
};

/* Calls visit(symbol, arg) for each function that the module defines, once for each of its names. For a
 * stripped file, it looks for a separate debug file. It copies nothing and keeps nothing. */
enum symbol_table symbols_each(const struct module *module, void (*visit)(const struct symbol *, void *),
                               void *arg);

/* The name of the function that holds a file address, or NULL. The first call for a module copies its symbol
 * table, so that a dump still has the names once the file is rebuilt. */
const char *symbols_find(struct module *module, uint64_t address);
