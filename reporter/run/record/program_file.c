/* Reads ELF headers with libelf, and asks this machine's loader about libraries, as ldd does. */
#include "run/record/program_file.h"

#include "base/subprocess.h"
#include "base/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits on a script's first line, and on scripts that name scripts. */
enum { SCRIPT_LINE_LIMIT = 256, SCRIPT_DEPTH_LIMIT = 5 };

struct elf_facts {
    bool is_elf;
    unsigned machine, word_size;
    const char *loader;        /* NULL if the file is static */
    const char *glibc_defined; /* the newest version that it defines, such as "2.17"; or NULL */
    const char *glibc_needed;  /* likewise, of those that it needs */
};

/* Opens nothing but a plain file, since the path may come from somebody else's dump. */
static int open_plain(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                                                               : -1;
}

static void keep_newer(const char **newest, const char *version)
{
    if (version && text_starts(version, "GLIBC_2") &&
        (!*newest || strverscmp(version + strlen("GLIBC_"), *newest) > 0))
        *newest = text_copy(version + strlen("GLIBC_"));
}

static void read_defined_versions(Elf *elf, const GElf_Shdr *header, Elf_Data *data, struct elf_facts *facts)
{
    GElf_Verdef version;
    GElf_Verdaux name;
    for (size_t at = 0; at < data->d_size && gelf_getverdef(data, (int)at, &version); at += version.vd_next) {
        if (gelf_getverdaux(data, (int)(at + version.vd_aux), &name))
            keep_newer(&facts->glibc_defined, elf_strptr(elf, header->sh_link, name.vda_name));
        if (version.vd_next == 0)
            break;
    }
}

static void read_needed_versions(Elf *elf, const GElf_Shdr *header, Elf_Data *data, struct elf_facts *facts)
{
    GElf_Verneed file;
    GElf_Vernaux name;
    for (size_t at = 0; at < data->d_size && gelf_getverneed(data, (int)at, &file); at += file.vn_next) {
        size_t name_at = at + file.vn_aux;
        for (size_t i = 0;
             i < file.vn_cnt && name_at < data->d_size && gelf_getvernaux(data, (int)name_at, &name);
             i++, name_at += name.vna_next)
            keep_newer(&facts->glibc_needed, elf_strptr(elf, header->sh_link, name.vna_name));
        if (file.vn_next == 0)
            break;
    }
}

static void read_versions(Elf *elf, struct elf_facts *facts)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        Elf_Data *data;
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_GNU_verdef && (data = elf_getdata(section, NULL)))
            read_defined_versions(elf, &header, data, facts);
        else if (header.sh_type == SHT_GNU_verneed && (data = elf_getdata(section, NULL)))
            read_needed_versions(elf, &header, data, facts);
    }
}

static const char *read_loader(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        const Elf_Data *data =
            segment.p_type == PT_INTERP
                ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE)
                : NULL;
        if (data && data->d_size > 0)
            return text_copy_part(data->d_buf, data->d_size);
    }
    return NULL;
}

static struct elf_facts read_facts(const char *path)
{
    struct elf_facts facts = {0};
    const int fd = path ? open_plain(path) : -1;
    if (fd < 0)
        return facts;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (elf && gelf_getehdr(elf, &header)) {
        facts =
            (struct elf_facts){true, header.e_machine, header.e_ident[EI_CLASS], .loader = read_loader(elf)};
        read_versions(elf, &facts);
    }
    elf_end(elf);
    close(fd);
    return facts;
}

/* The program that a script's first line names, or NULL if the file is no script. */
static const char *script_interpreter(const char *path)
{
    char line[SCRIPT_LINE_LIMIT + 1] = "";
    const int fd = open_plain(path);
    const bool is_script = fd >= 0 && read(fd, line, SCRIPT_LINE_LIMIT) > 0 && text_starts(line, "#!");
    if (fd >= 0)
        close(fd);
    const char *start = line + 2 + strspn(line + 2, " \t");
    return is_script ? text_copy_part(start, strcspn(start, " \t\n")) : NULL;
}

/* The loader ignores LD_PRELOAD in a program that gains privileges. */
static const char *privilege_obstacle(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    const char *kind = status.st_mode & S_ISUID && status.st_uid != getuid()   ? "is setuid"
                       : status.st_mode & S_ISGID && status.st_gid != getgid() ? "is setgid"
                       : getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0
                           ? "has file capabilities"
                           : NULL;
    return kind ? text_format("%s, so the loader ignores LD_PRELOAD; measure a plain copy of it", kind)
                : NULL;
}

/* A loader works only with the libc that was installed beside it. */
static const char *old_glibc_obstacle(const char *loader, const char *shim)
{
    char *real = realpath(loader, NULL);
    if (!real)
        return text_format("needs the loader %s, which is missing; install it, or build the program here",
                           loader);
    const char *has =
        read_facts(text_format("%.*slibc.so.6", (int)(basename(real) - real), real)).glibc_defined;
    const char *needs = read_facts(shim).glibc_needed;
    free(real);
    if (!has || !needs || strverscmp(has, needs) >= 0)
        return NULL;
    return text_format(
        "runs on glibc %s, which is older than the %s that the shim needs; build the shim with "
        "the program's toolchain, and name it in ALLOCDIFF_LIBRARY",
        has, needs);
}

/* The text of the line that has `marker`, from after the marker; or NULL. */
static const char *text_after(const char *output, const char *marker)
{
    const char *found = strstr(output, marker);
    return found ? text_copy_part(found + strlen(marker), strcspn(found + strlen(marker), "\n")) : NULL;
}

/* With --list, the loader finds the libraries and runs none of their code, nor the program's. */
static const char *library_obstacle(const char *path, const char *loader, char *const *environment)
{
    strings variables = {0};
    for (char *const *entry = environment ? environment : environ; *entry; entry++)
        if (text_starts(*entry, "LD_LIBRARY_PATH="))
            PUSH(variables, *entry);
    PUSH(variables, NULL);
    const struct command command = {
        .arguments =
            (const char *const[]){loader, "--list", path[0] == '/' ? path : text_format("./%s", path), NULL},
        .environment = (char *const *)variables.at};
    struct ending ending;
    const char *listing, *errors;
    if (subprocess_capture(command, &ending, &listing, &errors))
        return NULL;
    const char *missing = text_after(errors, "error while loading shared libraries: ");
    if (missing && strstr(missing, ": cannot open shared object file"))
        return text_format("needs the library %s, which cannot be found; install it, or put its folder in "
                           "LD_LIBRARY_PATH",
                           text_copy_part(missing, strcspn(missing, ":")));
    const char *version = text_after(errors, ": version `");
    if (version)
        return text_format(
            "needs a library with the version %s, which the installed one lacks; build it here",
            text_copy_part(version, strcspn(version, "'")));
    return missing ? text_format("cannot load a library (%s); see that it runs on its own", missing) : NULL;
}

static const char *elf_obstacle(const char *path, const char *shim, char *const *environment)
{
    const struct elf_facts program = read_facts(path), self = read_facts("/proc/self/exe");
    if (!program.is_elf || !self.is_elf)
        return NULL;
    if (program.machine != self.machine || program.word_size != self.word_size)
        return "is built for another architecture than the shim; measure a native 64-bit build";
    if (!program.loader)
        return "is statically linked, and so ignores LD_PRELOAD; link it dynamically";
    if (strstr(program.loader, "ld-musl"))
        return "is linked against musl, and the shim works only with glibc; measure a build that uses glibc";
    const char *obstacle = privilege_obstacle(path);
    if (obstacle || !self.loader)
        return obstacle;
    return text_same(program.loader, self.loader) ? library_obstacle(path, self.loader, environment)
                                                  : old_glibc_obstacle(program.loader, shim);
}

const char *program_file_obstacle(const char *path, const char *shim, char *const *environment)
{
    const char *program = path;
    const char *next;
    for (size_t depth = 0; depth < SCRIPT_DEPTH_LIMIT && (next = script_interpreter(program)); depth++)
        program = next;
    const char *obstacle = elf_obstacle(program, shim, environment);
    return obstacle && program != path ? text_format("is a script for %s, which %s", program, obstacle)
                                       : obstacle;
}

const char *program_file_find(const char *word, const char *folder)
{
    const char *search = strchr(word, '/') ? NULL : getenv("PATH");
    const strings places = text_split(search ? search : "", ":");
    EACH(place, places) {
        const char *path = text_format("%s/%s", *place, word);
        if (access(path, X_OK) == 0)
            return path;
    }
    return folder && word[0] != '/' ? text_format("%s/%s", folder, word) : word;
}
