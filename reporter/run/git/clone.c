/* Fills in an empty repository, as gitrepository-layout(5) describes it. `git clone` would copy every object
 * of a shallow repository, and would rename the branches. */
#include "run/git/clone.h"

#include "base/files.h"
#include "base/text.h"
#include "run/git/run.h"

#include <unistd.h>

/* Links to a part of the user's .git folder, if they have it. */
static struct error *share(const char *repository, const char *name, const char *git_folder)
{
    const char *original;
    TRY(git_path(repository, name, &original));
    if (access(original, F_OK) == 0)
        (void)!symlink(original, text_format("%s/%s", git_folder, name));
    return NULL;
}

static struct error *add_history(const char *repository, const char *git_folder)
{
    const char *objects, *refs, *shallow;
    TRY(git_path(repository, "objects", &objects));
    TRY(file_replace(text_format("%s/objects/info/alternates", git_folder), text_format("%s\n", objects)));
    TRY(git(repository, &refs, "for-each-ref", "--format=%(objectname) %(refname)", NULL));
    if (*refs)
        TRY(file_replace(text_format("%s/packed-refs", git_folder), text_format("%s\n", refs)));
    /* This is copied and not linked, because `git fetch` rewrites it. */
    char *boundary;
    size_t length;
    TRY(git_path(repository, "shallow", &shallow));
    return file_read(shallow, SIZE_MAX, &boundary, &length)
               ? NULL
               : file_replace(text_format("%s/shallow", git_folder), boundary);
}

/* The user's settings are included, for their remotes and filters. The later lines override those that would
 * lead out of the checkout. */
static struct error *add_settings(const char *repository, const char *git_folder)
{
    const char *users, *path = text_format("%s/config", git_folder);
    TRY(git_path(repository, "config", &users));
    TRY(git(repository, NULL, "config", "--file", path, "include.path", users, NULL));
    char *settings;
    size_t length;
    TRY(file_read(path, SIZE_MAX, &settings, &length));
    return file_replace(
        path,
        text_format("%s[core]\n\tbare = false\n\thooksPath = .git/hooks\n\tfsmonitor = false\n", settings));
}

struct error *clone_make(const char *repository, const char *commit, const char *path)
{
    const char *git_folder = text_format("%s/.git", path), *hash;
    TRY(git(repository, &hash, "rev-parse", "--show-object-format", NULL));
    TRY(git(repository, NULL, "-c", "init.defaultRefFormat=files", "init", "--template=", "--object-format",
            hash, path, NULL));
    TRY(folder_make(text_format("%s/hooks", git_folder)));
    TRY(folder_make(text_format("%s/info", git_folder)));
    TRY(add_history(repository, git_folder));
    TRY(add_settings(repository, git_folder));
    /* The filter of git-crypt looks for its keys there, as when a build runs `git describe --dirty`. */
    TRY(share(repository, "git-crypt", git_folder));
    return git(path, NULL, "update-ref", "--no-deref", "HEAD", commit, NULL);
}
