/* Surrounds the path with symbolic links to what lies beside the user's work tree. */
#include "run/git/run_path.h"

#include "base/files.h"
#include "base/text.h"
#include "run/git/run.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUILD_FILE_LIMIT = 64 << 20 };

static const char *parent_of(const char *path)
{
    return path_resolve(path, "../");
}

/* How many folders above `top` the paths in a text reach, such as 2 for "../../util" read from `top`. Only
 * paths that exist count. */
static size_t levels_in(const char *text, const char *folder, const char *top)
{
    size_t most = 0;
    for (const char *at = text; (at = strstr(at, "../../"));) {
        const size_t length = strcspn(at, " \t\n\"'`()<>{}:;,$*");
        const char *target = path_resolve(folder, text_copy_part(at, length));
        at += length;
        size_t levels = 0;
        for (const char *above = top; above[1] && !text_same(target, above) && !path_under(target, above);
             above = parent_of(above))
            levels++;
        if (levels > most && access(target, F_OK) == 0)
            most = levels;
    }
    return most;
}

/* A path in a file may start from the file's folder, or from the top, as in ${CMAKE_SOURCE_DIR}/../../util.
 */
static size_t levels_reached(const char *top, const char *start, const char *commands)
{
    strings files = {0};
    /* It fails if nothing matches. */
    (void)!git_list(top, &files, "grep", "-I", "-l", "-z", "--no-color", "-F", "../../", NULL);
    size_t most = levels_in(commands, start, top);
    EACH(file, files) {
        const char *path = path_resolve(top, *file);
        char *text;
        size_t length;
        if (file_read(path, BUILD_FILE_LIMIT, &text, &length))
            continue;
        most = MAX(most, MAX(levels_in(text, parent_of(path), top), levels_in(text, top, top)));
        mem_free(text);
    }
    return MAX(most, 1);
}

/* Whether a folder is the user's own out-of-source build, which a command like `cmake -B ../build` would
 * overwrite. */
static bool is_build_of(const char *folder, const char *top)
{
    static const char *const records[] = {"CMakeCache.txt", "config.status", "meson-info/meson-info.json"};
    bool found = false;
    for (size_t i = 0; i < LENGTH(records) && !found; i++) {
        char *text;
        size_t length;
        if (!file_read(text_format("%s/%s", folder, records[i]), BUILD_FILE_LIMIT, &text, &length)) {
            found = strstr(text, top) || strstr(text, text_format("../%s/", basename(top)));
            mem_free(text);
        }
    }
    return found;
}

/* Links to the neighbours of `original` from the folder of `copy`. Tools search upwards for hidden files and
 * for Cargo.toml, which a fresh clone would not have, so those are left out. */
static void link_neighbours(const char *original, const char *copy, const char *top)
{
    const char *from = parent_of(copy), *to = parent_of(original);
    (void)!symlink(basename(copy), text_format("%s/%s", from, basename(original)));
    DIR *folder = opendir(to);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name, *target = path_resolve(to, name);
        if (name[0] != '.' && !text_same(name, "Cargo.toml") && !text_same(name, basename(copy)) &&
            !is_build_of(target, top))
            (void)!symlink(target, text_format("%s/%s", from, name));
    }
    if (folder)
        closedir(folder);
}

/* Making the folder is what reserves it, so runs at the same time get different numbers. */
static struct error *reserve_folder(const char *scratch, const char **folder)
{
    for (unsigned number = 0;; number++) {
        const char *path = path_resolve(scratch, text_format("../allocdiff-git-%u", number));
        if (mkdir(path, S_IRWXU) == 0) {
            *folder = path;
            return NULL;
        }
        if (errno != EEXIST)
            return error_new("%s: cannot make this folder: %s; set TMPDIR", path, strerror(errno));
    }
}

struct error *run_path_reserve(const char *scratch, const char *top, const char *start, const char *commands,
                               struct run_path *run_path)
{
    TRY(reserve_folder(scratch, &run_path->folder));
    const size_t levels = levels_reached(top, start, commands);
    run_path->tree = run_path->folder;
    for (size_t i = 0; i < levels; i++)
        run_path->tree = text_format("%s/tree", run_path->tree);
    TRY(folder_make(parent_of(run_path->tree)));
    for (const char *original = top, *copy = run_path->tree; !text_same(copy, run_path->folder);
         original = parent_of(original), copy = parent_of(copy))
        link_neighbours(original, copy, top);
    return NULL;
}
