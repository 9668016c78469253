/* Reads a loaded module's dynamic section. It does not say how many symbols there are, so that number comes
 * from the symbol hash table. */
#include "elf/loaded.h"

#include <link.h>
#include <string.h>

struct gnu_hash {
    uint32_t bucket_count, first_hashed, filter_words, filter_shift;
    uint64_t filter[]; /* then the buckets, and then a word of a chain for each hashed symbol */
};

uint64_t loaded_value(const struct module *module, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = module->map ? module->map->l_ld : NULL; entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the load bias to some entries, and to none if the section is read-only. */
const void *loaded_pointer(const struct module *module, Elf64_Sxword tag)
{
    const uintptr_t address = loaded_value(module, tag);
    return (const void *)(address && address < module->bias ? address + module->bias : address);
}

/* The undefined symbols come before those that the GNU hash table covers. The older hash table has only the
 * number of all symbols, in the same place. */
bool loaded_find_imports(const struct module *module, struct elf_table *table)
{
    const uint32_t *hash = loaded_pointer(module, DT_GNU_HASH);
    hash = hash ? hash : loaded_pointer(module, DT_HASH);
    if (!hash)
        return false;
    *table = (struct elf_table){.entries = loaded_pointer(module, DT_SYMTAB),
                                .count = hash[1],
                                .names = loaded_pointer(module, DT_STRTAB),
                                .names_size = loaded_value(module, DT_STRSZ)};
    return table->entries && table->names;
}

bool loaded_find_table(const struct module *module, struct elf_table *table)
{
    if (!loaded_find_imports(module, table))
        return false;
    const struct gnu_hash *hash = loaded_pointer(module, DT_GNU_HASH);
    if (!hash)
        return true;
    const uint32_t *buckets = (const uint32_t *)(hash->filter + hash->filter_words);
    const uint32_t *chains = buckets + hash->bucket_count;
    uint32_t last = 0;
    for (uint32_t i = 0; i < hash->bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last == 0)
        return true;
    /* The lowest bit marks the end of a chain. */
    while (!(chains[last - hash->first_hashed] & 1))
        last++;
    table->count = (size_t)last + 1;
    return true;
}

void *loaded_find_symbol(const struct module *module, const char *name)
{
    struct elf_table table;
    if (!loaded_find_table(module, &table))
        return NULL;
    for (const Elf64_Sym *entry = table.entries; entry < table.entries + table.count; entry++)
        if (entry->st_shndx != SHN_UNDEF && strcmp(table.names + entry->st_name, name) == 0)
            return (void *)(module->bias + entry->st_value);
    return NULL;
}

void loaded_each_relocation(const struct module *module, void (*visit)(const struct relocation *, void *),
                            void *arg)
{
    static const Elf64_Sxword tags[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const Elf64_Sym *symbols = loaded_pointer(module, DT_SYMTAB);
    const char *names = loaded_pointer(module, DT_STRTAB);
    for (size_t i = 0; symbols && names && i < LENGTH(tags); i++) {
        const Elf64_Rela *entries = loaded_pointer(module, tags[i][0]);
        const size_t count = entries ? loaded_value(module, tags[i][1]) / sizeof *entries : 0;
        for (size_t at = 0; at < count; at++) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[at].r_info)];
            visit(&(struct relocation){.type = ELF64_R_TYPE(entries[at].r_info),
                                       .place = (uintptr_t *)(module->bias + entries[at].r_offset),
                                       .addend = (uintptr_t)entries[at].r_addend,
                                       .symbol = symbol,
                                       .name = names + symbol->st_name},
                  arg);
        }
    }
}
