/* Each folder on the way down to the tree is named "tree", and a link gives it the name that the user's has.
 */
#include "run/builds/run_path.h"

#include "base/files.h"
#include "base/text.h"
#include "run/git/copy.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* A Cargo workspace lists its members by their paths, so in one the folders keep their names. So does one
 * that has a neighbour named "tree". */
static const char *name_at(const struct neighbours *neighbours, size_t level)
{
    const char *original = folder_above(neighbours->top, level);
    return level < neighbours->workspace_levels ||
                   map_get(&neighbours->is_named, path_resolve(original, "../tree"))
               ? basename(original)
               : "tree";
}

struct error *run_path_reserve(const struct neighbours *neighbours, struct run_path *run_path)
{
    TRY(reserve_folder(neighbours->scratch, &run_path->folder));
    run_path->tree = run_path->folder;
    run_path->levels = neighbours->levels;
    for (size_t level = run_path->levels; level-- > 0;)
        run_path->tree = text_format("%s/%s", run_path->tree, name_at(neighbours, level));
    return NULL;
}

static struct error *copy_neighbour(const struct neighbours *neighbours, const char *path, const char *copy)
{
    TRY(copy_path(path, copy));
    EACH(build, neighbours->stale_builds)
        if (path_under(*build, path))
            folder_remove(text_format("%s%s", copy, *build + strlen(path)));
    return NULL;
}

/* A neighbour that is itself a link into the user's work tree leads to the same place in the side's. */
static const char *link_target(const struct run_path *run_path, const char *top, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) && (text_same(real, top) || path_under(real, top))
               ? text_format("%s%s", run_path->tree, real + strlen(top))
               : path;
}

/* A build can reach a neighbour without naming it, as through -I.., so those that are not there yet are
 * linked. */
static void link_the_rest(const struct run_path *run_path, const struct neighbours *neighbours,
                          const char *from, const char *to)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    DIR *folder = opendir(from);
    for (const struct dirent *entry; folder && (entry = readdir(folder)); arena_clear(&scratch)) {
        const char *path = path_resolve(from, entry->d_name);
        if (neighbours_may_link(neighbours, path))
            (void)!symlink(link_target(run_path, neighbours->top, path), path_resolve(to, entry->d_name));
    }
    if (folder)
        closedir(folder);
}

struct error *run_path_make_surroundings(const struct run_path *run_path, const struct neighbours *neighbours,
                                         const char *folder)
{
    folder_remove(folder);
    const char *tree = text_format("%s%s", folder, run_path->tree + strlen(run_path->folder));
    /* This keeps the tree's name from every neighbour. */
    TRY(folder_make(tree));
    for (size_t level = 0; level < run_path->levels; level++) {
        const char *original = folder_above(neighbours->top, level),
                   *name = basename(folder_above(tree, level));
        const char *from = folder_above(original, 1), *to = folder_above(tree, level + 1);
        (void)!symlink(name, path_resolve(to, basename(original)));
        EACH(path, neighbours->copied)
            if (text_same(folder_above(*path, 1), from) && !text_same(basename(*path), name) &&
                access(*path, R_OK) == 0)
                TRY(copy_neighbour(neighbours, *path, path_resolve(to, basename(*path))));
        link_the_rest(run_path, neighbours, from, to);
    }
    rmdir(tree);
    return NULL;
}
