/* Lists the functions of a module, and finds the one that holds an address. */
#include "elf/symbols.h"

#include "base/memory.h"
#include "elf/debug_file.h"
#include "elf/loaded.h"

#include <string.h>

enum {
    BUCKET_SHIFT = 10,
    SYMBOLS_PER_RELEASE = 8192, /* how many are read before their pages are given back */
    OWN_CONVENTION = 0x80,      /* in st_other: STO_AARCH64_VARIANT_PCS */
};

static void visit_table(const struct module *module, const struct elf_file *file,
                        const struct elf_table *table, void (*visit)(const struct symbol *, void *),
                        void *arg)
{
    for (size_t i = 1; i < table->count; i++) {
        const Elf64_Sym *entry = &table->entries[i];
        if (i % SYMBOLS_PER_RELEASE == 0)
            elf_release_pages(file);
        if (!elf_is_function(table, entry) || entry->st_shndx >= file->section_count)
            continue;
        const Elf64_Shdr *section = &file->sections[entry->st_shndx];
        const uint64_t offset = entry->st_value - section->sh_addr;
        if (!(section->sh_flags & SHF_EXECINSTR) || offset > section->sh_size ||
            entry->st_size > section->sh_size - offset)
            continue;
        visit(&(struct symbol){.name = table->names + entry->st_name,
                               .address = module->bias + entry->st_value,
                               .size = entry->st_size,
                               .section_start = module->bias + section->sh_addr,
                               .section_end = module->bias + section->sh_addr + section->sh_size,
                               .is_local = ELF64_ST_BIND(entry->st_info) == STB_LOCAL,
                               .is_indirect = ELF64_ST_TYPE(entry->st_info) == STT_GNU_IFUNC,
                               .is_writable = section->sh_flags & SHF_WRITE,
                               .has_own_convention = entry->st_other & OWN_CONVENTION},
              arg);
    }
}

enum symbol_table symbols_each(const struct module *module, void (*visit)(const struct symbol *, void *),
                               void *arg)
{
    struct elf_file file, debug;
    struct elf_table table;
    if (!elf_open_module(module, &file))
        return SYMBOLS_NONE;
    if (!elf_find_table(&file, SHT_SYMTAB, &table) && debug_file_open(module, &file, &debug)) {
        elf_close(&file);
        file = debug;
    }
    const enum symbol_table found = elf_find_table(&file, SHT_SYMTAB, &table)   ? SYMBOLS_ALL
                                    : elf_find_table(&file, SHT_DYNSYM, &table) ? SYMBOLS_EXPORTED
                                                                                : SYMBOLS_NONE;
    if (found != SYMBOLS_NONE)
        visit_table(module, &file, &table, visit, arg);
    elf_close(&file);
    return found;
}

/* A copy of a module's symbol table, indexed by address. Each bucket is a linked list of the functions that
 * start in one kilobyte, and index 0 ends a list. */
struct symbols {
    struct elf_table table;
    uint32_t *buckets, *chain;
    size_t bucket_count;
};

static bool is_indexed(const struct elf_table *table, size_t index)
{
    return elf_is_function(table, &table->entries[index]) && table->entries[index].st_value <= UINT32_MAX;
}

static void index_functions(struct symbols *symbols)
{
    const struct elf_table *table = &symbols->table;
    size_t bucket_count = 0;
    for (size_t i = 1; i < table->count; i++)
        if (is_indexed(table, i) && table->entries[i].st_value >> BUCKET_SHIFT >= bucket_count)
            bucket_count = (table->entries[i].st_value >> BUCKET_SHIFT) + 1;
    symbols->buckets = arena_alloc(bucket_count * sizeof *symbols->buckets);
    symbols->chain = arena_alloc(table->count * sizeof *symbols->chain);
    if (!symbols->buckets || !symbols->chain)
        return;
    for (uint32_t i = 1; i < table->count; i++)
        if (is_indexed(table, i)) {
            uint32_t *bucket = &symbols->buckets[table->entries[i].st_value >> BUCKET_SHIFT];
            symbols->chain[i] = *bucket;
            *bucket = i;
        }
    symbols->bucket_count = bucket_count;
}

/* `file` is where the bytes lie, or NULL. */
static const void *copy_out(const struct elf_file *file, const void *bytes, size_t length)
{
    void *copy = arena_alloc(length);
    if (copy)
        memcpy(copy, bytes, length);
    if (file)
        elf_release_pages(file);
    return copy;
}

static void keep_table(struct symbols *symbols, const struct elf_file *file)
{
    struct elf_table *table = &symbols->table;
    table->entries = copy_out(file, table->entries, table->count * sizeof *table->entries);
    table->names = copy_out(file, table->names, table->names_size);
    if (table->entries && table->names)
        index_functions(symbols);
}

/* The result has no buckets if there are no symbols that can be trusted. */
static struct symbols *load(const struct module *module)
{
    struct symbols *symbols = arena_alloc(sizeof *symbols);
    struct elf_file file;
    if (symbols && elf_open_module(module, &file)) {
        if (elf_find_table(&file, SHT_SYMTAB, &symbols->table) ||
            elf_find_table(&file, SHT_DYNSYM, &symbols->table))
            keep_table(symbols, &file);
        elf_close(&file);
    } else if (symbols && loaded_find_table(module, &symbols->table)) {
        keep_table(symbols, NULL);
    }
    return symbols;
}

/* Of two names for one address, prefers the one with fewer leading underscores, and always the same one. */
static bool is_better_alias(const char *name, const char *other)
{
    const size_t underscores = strspn(name, "_"), other_underscores = strspn(other, "_");
    return underscores != other_underscores ? underscores < other_underscores : strcmp(name, other) < 0;
}

const char *symbols_find(struct module *module, uint64_t address)
{
    if (!module->symbols)
        STORE_RELEASE(module->symbols, load(module));
    const struct symbols *symbols = module->symbols;
    if (!symbols)
        return NULL;
    const char *best = NULL;
    bool passed_a_start = false;
    size_t bucket = (address >> BUCKET_SHIFT) < symbols->bucket_count ? (address >> BUCKET_SHIFT) + 1
                                                                      : symbols->bucket_count;
    while (!passed_a_start && bucket-- > 0)
        for (uint32_t i = symbols->buckets[bucket]; i; i = symbols->chain[i]) {
            const Elf64_Sym *entry = &symbols->table.entries[i];
            const char *name = symbols->table.names + entry->st_name;
            passed_a_start |= entry->st_value <= address;
            if (address - entry->st_value < entry->st_size && (!best || is_better_alias(name, best)))
                best = name;
        }
    return best;
}
