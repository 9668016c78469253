/* An ELF file, mapped for reading. Nothing in it is trusted: every access is checked against its size. */
#pragma once

#include "runtime/modules.h"

#include <elf.h>

struct elf_file {
    const char *bytes;
    size_t size;
    const Elf64_Shdr *sections;
    size_t section_count;
    size_t section_names; /* the index of the section that holds them */
};

/* A symbol table. The last byte of `names` is zero. */
struct elf_table {
    const Elf64_Sym *entries;
    size_t count;
    const char *names;
    size_t names_size;
};

/* Returns false if the file cannot be read, or is no 64-bit ELF file. Close it soon: reading a mapping raises
 * SIGBUS once someone has cut the file short. */
bool elf_open(const char *path, struct elf_file *file);
void elf_close(const struct elf_file *file);

/* The same for a file of any format. It sets only `bytes` and `size`. */
bool elf_map(const char *path, struct elf_file *file);

/* Opens the file of a module, if it is still the one that was loaded. */
bool elf_open_module(const struct module *module, struct elf_file *file);

/* Gives back the memory of the pages that have been read. They can still be read again. */
void elf_release_pages(const struct elf_file *file);

/* The content of the section with this name, or NULL. */
const char *elf_find_section(const struct elf_file *file, const char *name, size_t *size);

/* Finds the table of type SHT_SYMTAB or SHT_DYNSYM. */
bool elf_find_table(const struct elf_file *file, uint32_t type, struct elf_table *table);

/* Whether an entry defines a function. */
INLINE bool elf_is_function(const struct elf_table *table, const Elf64_Sym *entry)
{
    const int type = ELF64_ST_TYPE(entry->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && entry->st_shndx != SHN_UNDEF &&
           entry->st_size > 0 && entry->st_name < table->names_size;
}
