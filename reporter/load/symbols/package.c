/* Cuts one unit's part out of each section of the package, and gives the parts to libdw as a .dwo file of
 * their own. The layout of the index is in section 7.3.5 of DWARF 5; the GNU version differs in one column.
 */
#include "load/symbols/package.h"

#include "base/text.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEADER_WORDS = 4, COLUMN_RANGE_LISTS = 8 };

struct bytes {
    const unsigned char *at;
    size_t size;
};

struct part {
    const char *section;
    struct bytes bytes;
};

typedef VECTOR(struct part) parts;

struct opened {
    int fd;
    Elf *elf;
    Dwarf *dwarf; /* or NULL */
};

struct package {
    struct opened file;
    Elf *skeletons;
    struct bytes index;
    VECTOR(struct opened) units;
};

static struct bytes section_named(Elf *elf, const char *name)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && text_same(elf_strptr(elf, names, header.sh_name), name)) {
            if ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0)
                break;
            const Elf_Data *data = elf_getdata(section, NULL);
            if (data && data->d_buf)
                return (struct bytes){data->d_buf, data->d_size};
        }
    return (struct bytes){0};
}

static struct bytes slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (offset >= whole.size)
        return (struct bytes){0};
    return (struct bytes){whole.at + offset, size < whole.size - offset ? size : whole.size - offset};
}

/* A 32-bit word of the index, or 0 past its end. */
static uint64_t word_at(const struct package *package, uint64_t position)
{
    uint32_t word = 0;
    if (position < package->index.size / sizeof word)
        memcpy(&word, package->index.at + position * sizeof word, sizeof word);
    return word;
}

static void close_opened(const struct opened *opened)
{
    dwarf_end(opened->dwarf);
    elf_end(opened->elf);
    if (opened->fd >= 0)
        close(opened->fd);
}

struct package *package_open(const char *path, Dwarf *skeletons)
{
    struct opened file = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    file.elf = file.fd >= 0 ? elf_begin(file.fd, ELF_C_READ_MMAP_PRIVATE, NULL) : NULL;
    const struct bytes index = file.elf ? section_named(file.elf, ".debug_cu_index") : (struct bytes){0};
    if (index.size > 0)
        return NEW(struct package, file, dwarf_getelf(skeletons), .index = index);
    close_opened(&file);
    return NULL;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    /* Reads a section offset directly. dwarf_formudata would check it against a section that the skeleton's
     * file may lack. */
    if (dwarf_attr(die, name, &attribute) && attribute.form == DW_FORM_sec_offset)
        memcpy(&number, attribute.valp, sizeof(uint32_t));
    else
        dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

/* The unit's row, from 1; or 0. The index has a table of 64-bit ids, and then one of their rows. */
static uint64_t row_of(const struct package *package, Dwarf_Die *skeleton)
{
    uint64_t id = number_of(skeleton, DW_AT_GNU_dwo_id);
    if (id == 0)
        dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    const uint64_t slots = word_at(package, 3);
    for (uint64_t i = 0; i < slots && i < package->index.size; i++)
        if ((word_at(package, HEADER_WORDS + 2 * i + 1) << 32 | word_at(package, HEADER_WORDS + 2 * i)) == id)
            return word_at(package, HEADER_WORDS + 2 * slots + i);
    return 0;
}

/* The unit's part of each section. After the two hash tables, the index has the section id of each column, a
 * row of offsets for each unit, and a row of sizes for each. */
static parts parts_of(const struct package *package, Dwarf_Die *skeleton, uint64_t row)
{
    static const char *const sections[] = {[DW_SECT_INFO] = ".debug_info.dwo",
                                           [DW_SECT_ABBREV] = ".debug_abbrev.dwo",
                                           [DW_SECT_STR_OFFSETS] = ".debug_str_offsets.dwo",
                                           [COLUMN_RANGE_LISTS] = ".debug_rnglists.dwo"};
    const uint64_t columns = word_at(package, 1), rows = word_at(package, 2),
                   kinds = HEADER_WORDS + 3 * word_at(package, 3);
    parts found = {0};
    for (uint64_t i = 0; i < columns && i < LENGTH(sections); i++) {
        const uint64_t kind = word_at(package, kinds + i);
        if (kind < LENGTH(sections) && sections[kind])
            PUSH(found,
                 (struct part){sections[kind], slice(section_named(package->file.elf, sections[kind]),
                                                     word_at(package, kinds + row * columns + i),
                                                     word_at(package, kinds + (rows + row) * columns + i))});
    }
    const Dwarf_Word addresses =
        number_of(skeleton, DW_AT_addr_base) + number_of(skeleton, DW_AT_GNU_addr_base);
    PUSH(found, (struct part){".debug_str.dwo", section_named(package->file.elf, ".debug_str.dwo")});
    PUSH(found, (struct part){".debug_addr.dwo",
                              slice(section_named(package->skeletons, ".debug_addr"), addresses, SIZE_MAX)});
    PUSH(found,
         (struct part){".debug_ranges.dwo", slice(section_named(package->skeletons, ".debug_ranges"),
                                                  number_of(skeleton, DW_AT_GNU_ranges_base), SIZE_MAX)});
    return found;
}

static Elf_Scn *add_section(Elf *elf, GElf_Shdr header, struct bytes bytes)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = section ? elf_newdata(section) : NULL;
    if (!data || !gelf_update_shdr(section, &header))
        out_of_memory();
    *data = (Elf_Data){(void *)bytes.at, ELF_T_BYTE, EV_CURRENT, bytes.size, .d_align = 1};
    return section;
}

/* An ELF file that is only in memory, and whose sections point into those of the package. */
static Elf *assemble(const struct package *package, int fd, const parts *all)
{
    GElf_Ehdr header;
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    if (!elf || !gelf_getehdr(package->file.elf, &header) || !gelf_newehdr(elf, header.e_ident[EI_CLASS]))
        return elf;
    struct writer writer;
    FILE *names = writer_open(&writer);
    fputc('\0', names);
    EACH(part, *all) {
        add_section(elf, (GElf_Shdr){(GElf_Word)ftell(names), SHT_PROGBITS, .sh_size = part->bytes.size},
                    part->bytes);
        fwrite(part->section, 1, strlen(part->section) + 1, names);
    }
    const size_t size = (size_t)ftell(names);
    fclose(names);
    const struct bytes table = {mem_copy(writer.bytes, size), size};
    free(writer.bytes);
    header.e_shstrndx =
        (GElf_Half)elf_ndxscn(add_section(elf, (GElf_Shdr){0, SHT_STRTAB, .sh_size = size}, table));
    gelf_update_ehdr(elf, &header);
    return elf;
}

bool package_find_unit(struct package *package, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    const uint64_t row = package ? row_of(package, skeleton) : 0;
    if (row == 0)
        return false;
    const parts all = parts_of(package, skeleton, row);
    struct opened opened = {.fd = memfd_create("dwo", MFD_CLOEXEC)};
    opened.elf = assemble(package, opened.fd, &all);
    opened.dwarf = opened.elf ? dwarf_begin_elf(opened.elf, DWARF_C_READ, NULL) : NULL;
    /* Newer versions of libdw read only sections that come from a file, so for them the parts are copied to
     * one. */
    if (!opened.dwarf && opened.elf && elf_update(opened.elf, ELF_C_WRITE) > 0) {
        elf_end(opened.elf);
        opened.elf = elf_begin(opened.fd, ELF_C_READ_MMAP, NULL);
        opened.dwarf = dwarf_begin_elf(opened.elf, DWARF_C_READ, NULL);
    }
    close(opened.fd);
    opened.fd = -1;
    PUSH(package->units, opened);
    Dwarf_CU *first;
    Dwarf_Die found;
    if (!opened.dwarf || dwarf_get_units(opened.dwarf, NULL, &first, NULL, NULL, &found, NULL) != 0)
        return false;
    *unit = found;
    return true;
}

void package_close(struct package *package)
{
    if (!package)
        return;
    EACH(unit, package->units)
        close_opened(unit);
    close_opened(&package->file);
}
