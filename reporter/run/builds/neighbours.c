/* A neighbour is named if a relative path leads into it. A build may also compute the path, as in
 * $(PARENT)/util, so a small neighbour counts too if a build file has its name as a word. Each neighbour that
 * is copied is searched in turn. */
#include "run/builds/neighbours.h"

#include "base/files.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SEARCHED_FILE_LIMIT = 1 << 20,
    BUILD_RECORD_LIMIT = 64 << 20,
    SMALL_BYTES = 32 << 20,
    LARGE_BYTES = 256 << 20,
    INSPECTED_DEPTH = 3,
    BLOCK_BYTES = 4096
};

static const char build_files[] = "@(*[Mm]akefile*|*.mk|*.mak|CMakeLists.txt|*.cmake|meson.build|build.rs|"
                                  "Cargo.toml|configure.ac|SCons*|*.sh|*.py)";
static const char documents[] = "*.@(md|rst|adoc|html|[oa]|so|rlib|rmeta)";
/* Tools search upwards for these, which a fresh clone would not have. */
static const char found_by_searching[] = "@(.*|Cargo.toml)";
/* Beside a repository at /src, a path such as $ORIGIN/../lib means no neighbour. */
static const char system_folders[] = "/@(bin|boot|dev|etc|lib*([0-9x])|proc|run|sbin|sys|tmp|usr|var)";

struct search {
    struct neighbours *result;
    const char *top;   /* of the tree or neighbour that is being searched, as the user has it */
    const char *files; /* where its files are */
    struct map words;  /* of the build files */
    struct arena *arena;
};

const char *folder_above(const char *path, size_t levels)
{
    while (levels-- > 0 && path[1])
        path = path_resolve(path, "../");
    return path;
}

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

/* Returns "" for a file that is missing or too large. */
static const char *text_of(const char *path, size_t limit)
{
    char *text;
    size_t length;
    return file_read(path, limit, &text, &length) ? "" : text;
}

/* These have the absolute paths of the sources and of their own folder. */
static const char *const build_records[] = {"CMakeCache.txt", "meson-info/meson-info.json", "config.status"};

/* Whether a folder is the user's own out-of-source build, which would stand in for that of a tree. */
static bool is_build_of(const char *folder, const char *top)
{
    for (size_t i = 0; i < LENGTH(build_records); i++) {
        const char *text = text_of(text_format("%s/%s", folder, build_records[i]), BUILD_RECORD_LIMIT);
        if (strstr(text, top) || strstr(text, text_format("../%s/", basename(top))))
            return true;
    }
    return access(text_format("%s/.rustc_info.json", folder), F_OK) == 0;
}

static bool is_configured(const char *folder)
{
    for (size_t i = 0; i < LENGTH(build_records); i++)
        if (access(text_format("%s/%s", folder, build_records[i]), F_OK) == 0)
            return true;
    return false;
}

static FTS *walk(const char *path)
{
    FTS *files = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!files)
        out_of_memory();
    return files;
}

static bool fits_in(const char *path, off_t limit)
{
    FTS *files = walk(path);
    off_t bytes = 0;
    for (const FTSENT *entry; bytes <= limit && (entry = fts_read(files));)
        bytes += BLOCK_BYTES + (entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0);
    fts_close(files);
    return bytes <= limit;
}

static bool is_within(const char *path, const char *folder)
{
    return !folder[1] || text_same(path, folder) || path_under(path, folder);
}

/* What the upper levels of a neighbour have. */
struct inspection {
    bool uses_top;      /* a build file leads back into the repository */
    bool is_configured; /* there is a build folder that works only where it is */
    strings builds;     /* those folders, and Cargo's */
};

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("_-+.", byte)) || byte & 0x80;
}

static bool has_path(const char *text, const char *path)
{
    for (const char *at = text; (at = strstr(at, path)); at++)
        if (!is_name_byte(at[strlen(path)]))
            return true;
    return false;
}

static struct inspection inspect(const char *path, const char *top)
{
    struct inspection found = {0};
    const char *way_back = text_format("../%s", basename(top));
    FTS *files = walk(path);
    for (FTSENT *entry; (entry = fts_read(files));) {
        if (entry->fts_info == FTS_F && matches(build_files, entry->fts_name))
            found.uses_top |= has_path(text_of(entry->fts_path, SEARCHED_FILE_LIMIT), way_back);
        if (entry->fts_info != FTS_D)
            continue;
        const bool has_record = is_configured(entry->fts_path);
        const bool is_build = entry->fts_level > 0 && (has_record || is_build_of(entry->fts_path, top));
        found.is_configured |= has_record;
        if (is_build)
            PUSH(found.builds, text_copy(entry->fts_path));
        if (is_build || entry->fts_level == INSPECTED_DEPTH)
            fts_set(files, entry, FTS_SKIP);
    }
    fts_close(files);
    return found;
}

/* A link would lead a neighbour that uses the repository back to the user's work tree. So it is copied
 * whatever its size, and without what was built from that work tree. */
static void take(struct neighbours *result, const char *path)
{
    if (map_get(&result->is_named, path) || is_within(result->top, path) || access(path, R_OK) != 0)
        return;
    {
        USE_ARENA(NULL);
        *map_slot(&result->is_named, path = text_copy(path)) = result;
    }
    char real[PATH_MAX];
    if (!realpath(path, real) || is_within(real, result->top) || is_within(result->top, real) ||
        is_within(result->scratch, path) || is_within(result->scratch, real) ||
        matches(system_folders, path) || is_build_of(path, result->top))
        return;
    const struct inspection found = inspect(path, result->top);
    if (!found.uses_top && (found.is_configured || !fits_in(path, LARGE_BYTES)))
        return;
    USE_ARENA(NULL);
    PUSH(result->copied, path);
    for (uint32_t i = 0; found.uses_top && i < found.builds.count; i++)
        PUSH(result->stale_builds, text_copy(found.builds.at[i]));
}

/* Returns how far above the top the first folder is that has `path` in it. */
static size_t levels_to(const struct neighbours *result, const char *path)
{
    size_t levels = 0;
    for (const char *above = result->top; !is_within(path, above); above = folder_above(above, 1))
        levels++;
    return levels;
}

/* `target` need not exist, since the build may make it. */
static void reach(struct neighbours *result, const char *target)
{
    const size_t levels = levels_to(result, target);
    if (levels == 0)
        return;
    const size_t length = strlen(folder_above(result->top, levels));
    const char *neighbour =
        text_copy_part(target, (size_t)(strchrnul(target + length + (target[length] != 0), '/') - target));
    if (access(neighbour, F_OK) == 0 && !matches(system_folders, neighbour))
        result->levels = MAX(result->levels, levels);
    take(result, neighbour);
}

static bool is_there(const struct search *search, const char *path)
{
    const char *inside = path_under(path, search->top);
    return inside && access(text_format("%s/%s", search->files, inside), F_OK) == 0;
}

/* A path may start from its file's folder, or from the top, as in ${CMAKE_SOURCE_DIR}/../util. It may hold
 * spaces if it ends at a quote. */
static void follow_paths(const struct search *search, const char *text, const char *folder)
{
    for (const char *at = text; (at = strstr(at, "../"));) {
        const size_t plain = strcspn(at, " \t\r\n\"'`()<>{}:;,$*|&"), quoted = strcspn(at, "\n\"'");
        const bool has_spaces = at[plain] == ' ' && quoted < PATH_MAX && at[quoted] && at[quoted] != '\n';
        for (size_t i = 0; i <= has_spaces; i++) {
            const char *path = text_copy_part(at, i ? quoted : plain), *near = path_resolve(folder, path);
            reach(search->result, near);
            if (!is_there(search, near))
                reach(search->result, path_resolve(search->top, path));
        }
        at += plain;
    }
}

static void add_words(struct search *search, const char *text)
{
    USE_ARENA(search->arena);
    for (const char *end = text; *end; text = end + 1) {
        for (end = text; is_name_byte(*end);)
            end++;
        if (end > text && *text != '.')
            *map_slot(&search->words, text_copy_part(text, (size_t)(end - text))) = search;
    }
}

static bool has_workspace(const char *manifest)
{
    return text_starts(manifest, "[workspace") || strstr(manifest, "\n[workspace");
}

/* Cargo takes the nearest workspace above a crate that has a key such as `version.workspace = true`. */
static void find_workspace(const struct search *search, const char *manifest, const char *folder)
{
    if (!matches("*workspace*([ \t])=*", manifest) || has_workspace(manifest))
        return;
    while (folder[1]) {
        folder = folder_above(folder, 1);
        const bool is_inside = is_within(folder, search->top);
        const char *place =
            is_inside ? text_format("%s%s", search->files, folder + strlen(search->top)) : folder;
        if (!has_workspace(text_of(text_format("%s/Cargo.toml", place), SEARCHED_FILE_LIMIT)))
            continue;
        if (is_within(search->result->top, folder))
            search->result->workspace_levels =
                MAX(search->result->workspace_levels, levels_to(search->result, folder));
        return;
    }
}

static void search_file(struct search *search, const FTSENT *entry)
{
    const char *folder =
        folder_above(text_format("%s%s", search->top, entry->fts_path + strlen(search->files)), 1);
    char target[PATH_MAX] = "";
    if (entry->fts_info == FTS_SL && readlink(entry->fts_path, target, sizeof target - 1) > 0 &&
        *target != '/')
        reach(search->result, path_resolve(folder, target));
    if (entry->fts_info != FTS_F || entry->fts_statp->st_size > SEARCHED_FILE_LIMIT ||
        matches(documents, entry->fts_name))
        return;
    const char *text = text_of(entry->fts_path, SEARCHED_FILE_LIMIT);
    follow_paths(search, text, folder);
    if (text_same(entry->fts_name, "Cargo.toml"))
        find_workspace(search, text, folder);
    if (matches(build_files, entry->fts_name))
        add_words(search, text);
}

static void search_files(struct search *search)
{
    FTS *files = walk(search->files);
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    for (FTSENT *entry; (entry = fts_read(files)); arena_clear(&scratch))
        if (text_same(entry->fts_name, ".git"))
            fts_set(files, entry, FTS_SKIP);
        else
            search_file(search, entry);
    fts_close(files);
}

/* Cargo reads every member of a workspace, so all that lies in one is taken. */
static void take_by_name(const struct search *search)
{
    struct neighbours *result = search->result;
    result->levels = MAX(MAX(result->levels, result->workspace_levels), 1);
    for (size_t level = 1; level <= result->levels; level++) {
        const char *above = folder_above(result->top, level);
        DIR *folder = opendir(above);
        for (const struct dirent *entry; folder && (entry = readdir(folder));) {
            const char *name = entry->d_name, *path = path_resolve(above, name);
            if (level <= result->workspace_levels
                    ? !matches("@(.|..|.git|target)", name)
                    : map_get(&search->words, name) && !matches(found_by_searching, name) &&
                          !is_within(result->top, path) && !map_get(&result->is_named, path) &&
                          !is_there(search, path_resolve(search->top, name)) && fits_in(path, SMALL_BYTES))
                take(result, path);
        }
        if (folder)
            closedir(folder);
    }
}

/* Searches the neighbours from the one at `first` on. Only their paths count, and not their words. */
static void search_neighbours(struct neighbours *result, uint32_t first, struct arena *arena)
{
    for (uint32_t i = first; i < result->copied.count; i++) {
        search_files(&(struct search){result, result->copied.at[i], result->copied.at[i], .arena = arena});
        if (i + 1 == result->copied.count)
            take_by_name(&(struct search){.result = result});
    }
}

static void find(struct neighbours *result, const char *files, const char *text, const char *folder)
{
    struct arena arena = {0};
    USE_ARENA(&arena);
    const uint32_t first_new = result->copied.count;
    struct search search = {result, result->top, files, .arena = &arena};
    if (text) {
        follow_paths(&search, text, folder);
        add_words(&search, text);
    } else {
        search_files(&search);
    }
    take_by_name(&search);
    search_neighbours(result, first_new, &arena);
    arena_clear(&arena);
}

void neighbours_find_in_text(struct neighbours *neighbours, const char *text, const char *folder)
{
    find(neighbours, neighbours->top, text, folder);
}

void neighbours_find_in_tree(struct neighbours *neighbours, const char *checkout)
{
    find(neighbours, checkout, NULL, NULL);
}

bool neighbours_may_link(const struct neighbours *neighbours, const char *path)
{
    return (map_get(&neighbours->is_named, path) || !matches(found_by_searching, basename(path))) &&
           !is_build_of(path, neighbours->top);
}
