/* Keeps the address ranges of the allocators' code, to tell their mappings from the program's. */
#include "hooks/allocators/allocator_code.h"

#include "base/fault.h"
#include "base/memory.h"
#include "hooks/allocators/imports.h"

#include <link.h>
#include <sys/mman.h>

/* The allocators that a stripped module has yet to be searched for. */
enum { MAY_BE_JEMALLOC = 1, MAY_BE_MIMALLOC = 2 };

struct range {
    struct range *next;
    const struct module *module;
    uintptr_t start, size; /* in the file's addresses, so that it holds if the module is loaded again */
    bool is_allocator;
    unsigned suspicions;
    enum symbol_table symbols;
};

static struct range *first;

static void add(struct range range)
{
    struct range *kept = arena_alloc(sizeof *kept);
    if (!kept)
        return;
    *kept = range;
    kept->next = first;
    STORE_RELEASE(first, kept);
}

static void add_segments(struct range range)
{
    size_t count;
    const Elf64_Phdr *segments = modules_program_headers(range.module->map, &count);
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            range.start = segment->p_vaddr;
            range.size = segment->p_memsz;
            add(range);
        }
}

void allocator_code_add_module(const struct module *module)
{
    add_segments((struct range){.module = module, .is_allocator = true});
}

void allocator_code_add_suspect(const struct module *module, enum symbol_table symbols)
{
    add_segments((struct range){
        .module = module, .suspicions = MAY_BE_JEMALLOC | MAY_BE_MIMALLOC, .symbols = symbols});
}

void allocator_code_add_function(const struct module *module, const struct symbol *function)
{
    add((struct range){NULL, module, function->address - module->bias, function->size, .is_allocator = true});
}

const char *allocator_code_lacks_symbols(const struct module *module, enum symbol_table symbols)
{
    return arena_join(
        (const char *[]){base_name(module->path),
                         symbols == SYMBOLS_NONE
                             ? " holds an allocator, but its file cannot be read or has been replaced; keep "
                               "the file in place, and readable"
                             : " holds an allocator but has no symbol table; measure it before it is "
                               "stripped, or link the allocator "
                               "dynamically",
                         NULL});
}

/* Whether this is the first call to ask about `suspicion`. */
static bool take_suspicion(struct range *range, unsigned suspicion)
{
    return LOAD_ACQUIRE(range->suspicions) & suspicion &&
           __atomic_fetch_and(&range->suspicions, ~suspicion, __ATOMIC_RELAXED) & suspicion;
}

/* Recognises an allocator in a stripped module by one of its error messages. Python contains a mimalloc that
 * it seldom uses, so mimalloc counts only if the mapping has its flag, MAP_NORESERVE. tcmalloc needs no
 * search, because it always exports malloc. */
static void examine_suspect(struct range *range, int flags)
{
    if ((take_suspicion(range, MAY_BE_JEMALLOC) &&
         imports_module_has_text(range->module, "<jemalloc>: Error in ")) ||
        (flags & MAP_NORESERVE && take_suspicion(range, MAY_BE_MIMALLOC) &&
         imports_module_has_text(range->module, "mimalloc: warning: ")))
        fault_set(FAULT_UNCOUNTED, allocator_code_lacks_symbols(range->module, range->symbols));
}

bool allocator_code_contains(uintptr_t caller, int flags)
{
    for (struct range *range = LOAD_ACQUIRE(first); range; range = range->next) {
        /* A return address may be the first byte after its function. */
        if (caller - 1 - range->module->bias - range->start >= range->size || !range->module->map)
            continue;
        if (range->is_allocator)
            return true;
        examine_suspect(range, flags);
    }
    return false;
}
