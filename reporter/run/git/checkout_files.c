/* Writes a tree with the Git LFS filter off, and then fetches the LFS files that the user has. */
#include "run/git/checkout_files.h"

#include "base/files.h"
#include "base/text.h"
#include "run/git/index_flags.h"
#include "run/git/run.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WITHOUT_LFS "-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.required=false"

/* The specification of Git LFS gives a pointer's first words, and its greatest size. */
static bool is_lfs_pointer(const char *path)
{
    char *text = NULL;
    size_t length;
    const bool is_pointer =
        !file_read(path, 1024, &text, &length) && text_starts(text, "version https://git-lfs.");
    mem_free(text);
    return is_pointer;
}

/* Writes these files again, through the filter. `variable` is a setting for its environment. */
static struct error *smudge(const char *repository, const char *path, const strings *files,
                            const char *variable)
{
    EACH(file, *files)
        unlink(text_format("%s/%s", path, *file));
    /* A user who fetches files by hand has told the filter to skip them, by a flag or by a variable. */
    const char *filter;
    if (files->count > 0 && !git(repository, &filter, "config", "filter.lfs.process", NULL) &&
        text_starts(filter, "git-lfs "))
        return git_on_paths(
            repository, files, "-c",
            text_format("filter.lfs.process=GIT_LFS_SKIP_SMUDGE=0 %s git-lfs filter-process", variable),
            "checkout-index", "--index", NULL);
    return git_on_paths(repository, files, "checkout-index", "--index", NULL);
}

static struct error *replace_lfs_pointers(const char *repository, const char *path)
{
    strings files = {0}, with_content = {0}, deleted = {0};
    bool user_has_pointers = false;
    TRY(git_list(repository, &files, "--no-literal-pathspecs", "ls-files", "-z", ":(attr:filter=lfs)", NULL));
    EACH(file, files) {
        const char *users_file = text_format("%s/%s", repository, *file);
        if (!is_lfs_pointer(text_format("%s/%s", path, *file)))
            continue;
        if (access(users_file, F_OK) != 0)
            PUSH(deleted, *file);
        else if (is_lfs_pointer(users_file))
            user_has_pointers = true;
        else
            PUSH(with_content, *file);
    }
    TRY(smudge(repository, path, &with_content, ""));
    /* The user's tree cannot show whether they want a file that it no longer has, so a failed download is no
     * error. */
    return user_has_pointers ? NULL : smudge(repository, path, &deleted, "GIT_LFS_SKIP_DOWNLOAD_ERRORS=1");
}

static struct error *write_files(const char *repository, const char *old_tree, const char *tree,
                                 const char *path)
{
    /* A copy of a checkout has other inodes and change times, which must not make its files look edited. */
    if (old_tree)
        TRY(git(repository, NULL, WITHOUT_LFS, "-c", "core.checkStat=minimal", "-c", "core.trustctime=false",
                "read-tree", "-m", "-u", "--no-recurse-submodules", old_tree, tree, NULL));
    else
        TRY(git(repository, NULL, WITHOUT_LFS, "-c", "checkout.workers=0", "read-tree", "--reset", "-u",
                "--no-recurse-submodules", tree, NULL));
    const char *settings;
    TRY(git_once(repository, &settings, "config", "--list", "--name-only", NULL));
    /* The user may have files that the patterns of their sparse checkout do not cover. */
    strings outside_patterns = {0};
    if (strstr(settings, "core.sparsecheckout") || strstr(settings, "core.ignorestat"))
        TRY(index_flags_clear(repository, &outside_patterns));
    TRY(git_on_paths(repository, &outside_patterns, WITHOUT_LFS, "-c", NOT_SPARSE, "checkout-index",
                     "--index", NULL));
    return strstr(settings, "filter.lfs.") ? replace_lfs_pointers(repository, path) : NULL;
}

struct error *checkout_files_write(const char *repository, const char *old_tree, const char *tree,
                                   const char *path)
{
    /* This outranks core.worktree, which names the user's files, and which some settings apply to all. */
    setenv("GIT_WORK_TREE", path, true);
    setenv("GIT_INDEX_FILE", text_format("%s/.git/index", path), true);
    struct error *error = write_files(repository, old_tree, tree, path);
    unsetenv("GIT_WORK_TREE");
    unsetenv("GIT_INDEX_FILE");
    return error;
}
