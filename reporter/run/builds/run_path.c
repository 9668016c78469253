/* Each folder on the way down to the tree is named "tree", and a link gives it the name that the user's has.
 */
#include "run/builds/run_path.h"

#include "base/files.h"
#include "base/text.h"
#include "run/git/copy.h"

#include <errno.h>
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
                   map_get(&neighbours->is_taken, path_resolve(original, "../tree"))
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

struct error *run_path_make_surroundings(const struct run_path *run_path, const struct neighbours *neighbours,
                                         const char *folder)
{
    folder_remove(folder);
    const char *tree = text_format("%s%s", folder, run_path->tree + strlen(run_path->folder));
    TRY(folder_make(folder_above(tree, 1)));
    for (size_t level = 0; level < run_path->levels; level++) {
        const char *original = folder_above(neighbours->top, level),
                   *name = basename(folder_above(tree, level));
        const char *from = folder_above(original, 1), *to = folder_above(tree, level + 1);
        if (!text_same(name, basename(original)))
            (void)!symlink(name, path_resolve(to, basename(original)));
        EACH(path, neighbours->paths)
            if (text_same(folder_above(*path, 1), from) && !text_same(basename(*path), name) &&
                access(*path, R_OK) == 0)
                TRY(copy_path(*path, path_resolve(to, basename(*path))));
    }
    return NULL;
}
