/* Adds the user's changes to a copy of their index, and writes that out as a tree. */
#include "run/git/snapshot.h"

#include "base/text.h"
#include "run/git/copy.h"
#include "run/git/index_flags.h"
#include "run/git/run.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The copy keeps its modification time, which git needs to detect racily clean entries. */
static struct error *copy_index(const char *repository, const char *copy)
{
    const char *index;
    TRY(git_path(repository, "index", &index));
    return access(index, F_OK) == 0 ? copy_path(index, copy) : NULL;
}

/* Lists what is new and not ignored in the repository at `top`/`within`, going by the index at `index`. A
 * nested repository is listed as one path, which git adds as a submodule. That needs a commit, so one that
 * has none is listed file by file. */
static struct error *list_new_files(const char *top, const char *within, const char *index, strings *paths)
{
    strings names = {0};
    setenv("GIT_INDEX_FILE", index, true);
    TRY(git_list(text_format("%s/%s", top, within), &names, "ls-files", "-z", "--others",
                 "--exclude-standard", NULL));
    EACH(name, names) {
        const char *path = text_format("%s%s", within, *name);
        if (!text_ends(path, "/"))
            PUSH(*paths, path);
        else if (!git(text_format("%s/%s", top, path), NULL, "rev-parse", "--verify", "HEAD", NULL))
            PUSH(*paths, text_copy_part(path, strlen(path) - 1));
        else
            TRY(list_new_files(top, path, text_format("%s.empty", index), paths));
    }
    return NULL;
}

static struct error *write_trees(const char *repository, const char *index, struct snapshot *snapshot)
{
    strings unskipped = {0}, new_files = {0};
    setenv("GIT_INDEX_FILE", index, true);
    TRY(index_flags_clear(repository, &unskipped));
    TRY(git(repository, NULL, "-c", NOT_SPARSE, "add", "--update", NULL));
    TRY(git(repository, &snapshot->tracked_tree, "write-tree", NULL));
    TRY(list_new_files(repository, "", index, &new_files));
    snapshot->tree = snapshot->tracked_tree;
    if (new_files.count == 0)
        return NULL;
    setenv("GIT_INDEX_FILE", index, true);
    /* --remove passes over a file that has gone since it was listed. */
    TRY(git_on_paths(repository, &new_files, "-c", NOT_SPARSE, "update-index", "--add", "--replace",
                     "--remove", NULL));
    return git(repository, &snapshot->tree, "write-tree", NULL);
}

struct error *snapshot_take(const char *repository, const char *index, struct snapshot *snapshot)
{
    TRY(copy_index(repository, index));
    struct error *error = write_trees(repository, index, snapshot);
    unsetenv("GIT_INDEX_FILE");
    unlink(index);
    return error;
}
