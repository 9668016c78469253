/* Maps an ELF file, and finds its sections and symbol tables. */
#include "elf/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

static const void *bytes_at(const struct elf_file *file, uint64_t offset, uint64_t length, size_t alignment)
{
    const bool fits = offset <= file->size && length <= file->size - offset && offset % alignment == 0;
    return fits ? file->bytes + offset : NULL;
}

static const void *content_of(const struct elf_file *file, const Elf64_Shdr *section, size_t alignment)
{
    return section->sh_type == SHT_NOBITS ? NULL
                                          : bytes_at(file, section->sh_offset, section->sh_size, alignment);
}

/* The content of a section of strings, if its last one is terminated. */
static const char *strings_of(const struct elf_file *file, size_t index, size_t *size)
{
    const char *strings = index < file->section_count ? content_of(file, &file->sections[index], 1) : NULL;
    *size = strings ? file->sections[index].sh_size : 0;
    return *size > 0 && strings[*size - 1] == '\0' ? strings : NULL;
}

static bool read_header(struct elf_file *file)
{
    const Elf64_Ehdr *header = bytes_at(file, 0, sizeof *header, 1);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_shentsize != sizeof(Elf64_Shdr))
        return false;
    file->section_count = header->e_shnum;
    file->section_names = header->e_shstrndx;
    file->sections =
        bytes_at(file, header->e_shoff, file->section_count * sizeof(Elf64_Shdr), _Alignof(Elf64_Shdr));
    return file->sections;
}

bool elf_map(const char *path, struct elf_file *file)
{
    /* Without O_NONBLOCK, a FIFO in the file's place would stop the program. */
    const long fd = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const long size = SYS(lseek, fd, 0, SEEK_END);
    const long bytes = size > 0 ? SYS(mmap, NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : -1;
    SYS(close, fd);
    if (bytes < 0)
        return false;
    *file = (struct elf_file){.bytes = (const char *)bytes, .size = (size_t)size};
    return true;
}

bool elf_open(const char *path, struct elf_file *file)
{
    if (!elf_map(path, file))
        return false;
    if (read_header(file))
        return true;
    elf_close(file);
    return false;
}

void elf_close(const struct elf_file *file)
{
    SYS(munmap, file->bytes, file->size);
}

static bool open_same_build(const char *path, const struct module *module, struct elf_file *file)
{
    if (!elf_open(path, file))
        return false;
    const void *note = bytes_at(file, module->note_offset, module->note_length, 1);
    if (!module->note || (note && memcmp(note, module->note, module->note_length) == 0))
        return true;
    elf_close(file);
    return false;
}

bool elf_open_module(const struct module *module, struct elf_file *file)
{
    /* /proc/self/exe still opens an executable that has been replaced. */
    return (module->is_program && open_same_build("/proc/self/exe", module, file)) ||
           open_same_build(module->path, module, file);
}

void elf_release_pages(const struct elf_file *file)
{
    SYS(madvise, file->bytes, file->size, MADV_DONTNEED);
}

const char *elf_find_section(const struct elf_file *file, const char *name, size_t *size)
{
    size_t names_size;
    const char *names = strings_of(file, file->section_names, &names_size);
    for (size_t i = 0; names && i < file->section_count; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        if (section->sh_name < names_size && strcmp(names + section->sh_name, name) == 0) {
            *size = section->sh_size;
            return content_of(file, section, 1);
        }
    }
    return NULL;
}

bool elf_find_table(const struct elf_file *file, uint32_t type, struct elf_table *table)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        if (section->sh_type != type)
            continue;
        table->entries = content_of(file, section, _Alignof(Elf64_Sym));
        table->count = section->sh_size / sizeof(Elf64_Sym);
        table->names = strings_of(file, section->sh_link, &table->names_size);
        return table->entries && table->names && table->count <= UINT32_MAX;
    }
    return false;
}
