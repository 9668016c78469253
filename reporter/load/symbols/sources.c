/* Finds the file that has a module's debug information, and says what is missing where it falls short. */
#include "load/symbols/sources.h"

#include "base/text.h"
#include "load/symbols/package.h"
#include "load/symbols/scopes.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* ELFCOMPRESS_ZSTD, which older headers lack. */
enum { COMPRESSED_WITH_ZSTD = 2 };

static const char *build_id_of(Dwfl_Module *file)
{
    const unsigned char *bytes;
    GElf_Addr address;
    const int length = dwfl_module_build_id(file, &bytes, &address);
    if (length <= 0)
        return NULL;
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (int i = 0; i < length; i++)
        fprintf(out, "%02x", bytes[i]);
    return writer_close(&writer);
}

/* Maps names to addresses. Global symbols come last in the table, so they replace local ones of the same
 * name. */
static struct map index_symbols(Dwfl_Module *file, Dwarf_Addr bias)
{
    struct map symbols = {0};
    for (int i = 1, count = dwfl_module_getsymtab(file); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(file, i, &symbol, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
            *map_slot(&symbols, name) = (void *)(uintptr_t)(address - bias);
    }
    return symbols;
}

/* Without debug information, an OpenMP region is given to the function before it, since clang emits it
 * there. */
static const char *function_before(Dwfl_Module *file, GElf_Addr region)
{
    const char *found = NULL;
    GElf_Addr found_at = 0;
    for (int i = 1, count = dwfl_module_getsymtab(file); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(file, i, &symbol, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && !is_openmp_region(name) && address < region &&
            address > found_at) {
            found = name;
            found_at = address;
        }
    }
    return text_copy(found);
}

/* Names a frame of a stripped module from the symbol table of its separate debug file. */
static void name_frame(struct frame *frame, Dwfl_Module *file)
{
    const char *recorded = frame->symbol,
               *defined = frame->locations.count > 0
                              ? frame->locations.at[frame->locations.count - 1].function
                              : NULL;
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name =
        recorded ? NULL : dwfl_module_addrinfo(file, frame->offset, &offset, &symbol, NULL, NULL, NULL);
    if (name && offset < symbol.st_size)
        frame->symbol = text_copy(name);
    if (is_openmp_region(frame->symbol))
        frame->symbol =
            defined && !is_openmp_region(defined) ? defined : function_before(file, frame->offset);
    frame->is_renamed = frame->symbol != recorded;
}

static struct package *find_package(const struct module *module, Dwarf *dwarf, const strings *debug_folders)
{
    struct package *package = package_open(text_format("%s.dwp", module->path), dwarf);
    EACH(folder, *debug_folders)
        if (!package)
            package = package_open(text_format("%s/%s.dwp", *folder, module_name(module)), dwarf);
    return package;
}

static bool has_zstd_section(Elf *elf)
{
    GElf_Chdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_WITH_ZSTD)
            return true;
    return false;
}

/* Why a file gave no DWARF, or NULL if it was built without any. System libraries get no note, since they all
 * have a .gnu_debuglink. */
static const char *why_missing(const struct module *module, Dwfl_Module *file)
{
    GElf_Addr bias;
    GElf_Word checksum;
    Elf *elf = dwfl_module_getelf(file, &bias);
    if (elf && has_zstd_section(elf))
        return "its debug information is compressed with zstd, which this libdw cannot read, so no lines are "
               "known; "
               "link with -gz=zlib, or run objcopy --decompress-debug-sections on it";
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL;
    if (!link || text_starts(module->path, "/usr/") || text_starts(module->path, "/lib"))
        return NULL;
    return text_format(
        "its debug file %s is missing or is from another build, so no lines are known; give its "
        "folder with --debug-dir",
        link);
}

/* Returns whether the file has DWARF. */
static bool describe_frames(struct module *module, Dwfl_Module *file, const strings *debug_folders)
{
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(file, &bias);
    Dwarf_CU *first;
    if (!dwarf || dwarf_get_units(dwarf, NULL, &first, NULL, NULL, NULL, NULL) != 0) {
        module->missing = module->missing ? module->missing : why_missing(module, file);
        return false;
    }
    module->missing = NULL;
    module->types.count = module->units.count = 0;
    struct map symbols = index_symbols(file, bias);
    struct package *package = find_package(module, dwarf, debug_folders);
    struct scopes *scopes = scopes_open(units_open(dwarf, module, package), &symbols);
    EACH(frame, module->frames) {
        (*frame)->locations.count = 0;
        scopes_locate(scopes, (*frame)->offset - bias, *frame);
    }
    package_close(package);
    map_free(&symbols);
    return true;
}

/* Returns whether the file at `path` is the module's, and has DWARF. */
static bool read_from(const char *path, struct module *module, const strings *debug_folders)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    Dwfl *session = dwfl_begin(&callbacks);
    /* A base address of 0 makes libdwfl's addresses equal to the file's own. */
    Dwfl_Module *file = dwfl_report_elf(session, module_name(module), path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    bool has_dwarf = false;
    if (file && text_same(build_id_of(file), module->build_id)) {
        has_dwarf = describe_frames(module, file, debug_folders);
        EACH(frame, module->frames)
            name_frame(*frame, file);
        module->has_sources = true;
    }
    dwfl_end(session);
    return has_dwarf;
}

/* A folder may be laid out by build ID, as /usr/lib/debug is, or simply hold debug files or unstripped
 * copies. */
static bool read_from_folder(const char *folder, struct module *module, const strings *debug_folders)
{
    const char *id = module->build_id, *name = module_name(module);
    const char *const paths[] = {text_format("%s/.build-id/%.2s/%s.debug", folder, id, id + strnlen(id, 2)),
                                 text_format("%s/%s.debug", folder, name),
                                 text_format("%s/%s.dbg", folder, name), text_format("%s/%s", folder, name),
                                 text_format("%s/%s.debug", folder, module->path)};
    for (size_t i = 0; i < LENGTH(paths); i++)
        if (read_from(paths[i], module, debug_folders))
            return true;
    return false;
}

static bool has_all_it_can(const struct module *module)
{
    EACH(frame, module->frames)
        if ((*frame)->locations.count > 0)
            return !module->missing;
    return false;
}

static void find_in(struct module *module, bool just_ran, const strings *debug_folders)
{
    if (module->has_sources && (debug_folders->count == 0 || has_all_it_can(module)))
        return;
    if (read_from(module->path, module, debug_folders))
        return;
    EACH(folder, *debug_folders)
        if (module->build_id && read_from_folder(*folder, module, debug_folders))
            return;
    if (just_ran && !module->has_sources && strchr(module->path, '/')) {
        module->has_sources = true;
        module->missing =
            "it was deleted or replaced while it ran, so no lines are known; keep a copy of it in "
            "--debug-dir";
    }
}

void sources_find(struct stack_table *stack_table, bool just_ran, const strings *debug_folders)
{
    /* Turns debuginfod off, because a gate must not wait on a server or depend on its answer. */
    const char *servers = text_copy(getenv("DEBUGINFOD_URLS"));
    unsetenv("DEBUGINFOD_URLS");
    EACH(each, stack_table->modules) {
        struct module *module = *each;
        if (module->frames.count > 0 && !module_is_runtime(module) && (module->build_id || just_ran))
            find_in(module, just_ran, debug_folders);
    }
    if (servers)
        setenv("DEBUGINFOD_URLS", servers, true);
}
