/* Checks out each side as a git worktree, and each of its submodules as a clone inside that. */
#include "run/git/worktrees.h"

#include "base/files.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "run/git/checkout_files.h"
#include "run/git/repository.h"
#include "run/git/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A new file is made this much older than the checkout, which is more than any file system rounds times by.
 */
enum { BACKDATE_SECONDS = 10 };

static const char submodule_mode[] = "160000 ";

/* An old build product that nobody ignored must not look as new as its sources. So files that are not in the
 * commit are made older than those that are, and keep their order among themselves. */
static struct error *backdate_new_files(const struct checkout *checkout, const char *commit)
{
    strings names = {0};
    TRY(git_list(checkout->repository, &names, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A",
                 commit, checkout->tree, NULL));
    const time_t now = time(NULL);
    struct stat status;
    EACH(name, names)
        if (lstat(text_format("%s/%s", checkout->repository, *name), &status) == 0) {
            struct timespec when = status.st_mtime <= now ? status.st_mtim : (struct timespec){now + 1, 0};
            when.tv_sec -= BACKDATE_SECONDS;
            utimensat(AT_FDCWD, text_format("%s/%s", checkout->path, *name), (struct timespec[]){when, when},
                      AT_SYMLINK_NOFOLLOW);
        }
    return NULL;
}

static struct error *make_worktree(const struct checkout *checkout, const char *commit)
{
    TRY(git(checkout->repository, NULL, "worktree", "add", "--detach", "--no-checkout", checkout->path,
            commit, NULL));
    return checkout_files_write(checkout->path, checkout->tree, checkout->path, checkout->repository);
}

/* A submodule gets a repository of its own. A worktree would share the user's configuration, and a build that
 * runs `git submodule update` would then point their submodule at the temporary folder for good. */
static struct error *make_clone(const struct checkout *checkout, const char *commit)
{
    const char *repository = checkout->repository, *path = checkout->path, *objects;
    TRY(git(repository, NULL, "clone", "--shared", "--no-checkout", "--template=", repository, path, NULL));
    /* --shared does nothing if the user's submodule is shallow, so the link to its objects is written here.
     */
    TRY(git(repository, &objects, "rev-parse", "--path-format=absolute", "--git-path", "objects", NULL));
    TRY(file_replace(text_format("%s/.git/objects/info/alternates", path), text_format("%s\n", objects)));
    TRY(git(path, NULL, "update-ref", "--no-deref", "HEAD", commit, NULL));
    /* The user's repository writes the files, since it has the filters, and can fetch what it lacks. */
    setenv("GIT_INDEX_FILE", text_format("%s/.git/index", path), true);
    struct error *error = checkout_files_write(repository, checkout->tree, path, repository);
    unsetenv("GIT_INDEX_FILE");
    return error;
}

/* Returns the setting that makes the user's old copy of a submodule its source, or NULL if git has kept none.
 */
static const char *local_source(const struct checkout *outer, const char *folder)
{
    static const char before[] = "submodule.", after[] = ".path";
    strings keys = {0};
    if (git_list(outer->path, &keys, "config", "--file", ".gitmodules", "-z", "--name-only", "--fixed-value",
                 "--get-regexp", "^submodule\\..*\\.path$", folder, NULL) ||
        keys.count == 0)
        return NULL;
    const char *rest = keys.at[0] + strlen(before),
               *name = text_copy_part(rest, strlen(rest) - strlen(after)), *copy;
    if (git(outer->repository, &copy, "rev-parse", "--path-format=absolute", "--git-path",
            text_format("modules/%s", name), NULL) ||
        access(copy, F_OK) != 0)
        return NULL;
    return text_format("submodule.%s.url=%s", name, copy);
}

/* Clones a submodule that head has dropped. With --init, git would add it to the user's configuration. */
static struct error *restore_submodule(const struct checkout *outer, const char *folder)
{
    const char *source = local_source(outer, folder);
    if (source &&
        !git(outer->path, NULL, "-c", source, "-c", "protocol.file.allow=always", "-c", "submodule.active=.",
             "submodule", "update", "--checkout", "--recursive", "--", folder, NULL))
        return NULL;
    struct error *error = git(outer->path, NULL, "-c", "submodule.active=.", "submodule", "update",
                              "--checkout", "--recursive", "--", folder, NULL);
    if (error && error->detail)
        error->message =
            text_format("submodule %s%s is only in base, and cannot be fetched; clone it into that "
                        "folder, or name a later revision",
                        outer->within, folder);
    return error;
}

static bool is_users_submodule(const struct checkout *outer, const char *folder)
{
    const char *entry;
    return !git(outer->repository, &entry, "--literal-pathspecs", "ls-files", "--stage", "--", folder,
                NULL) &&
           text_starts(entry, submodule_mode);
}

static struct error *add_checkout(struct trees *trees, enum side side, struct checkout checkout,
                                  const char *commit);

static struct error *add_submodule(struct trees *trees, enum side side, const struct checkout *outer,
                                   const char *folder, const char *commit)
{
    struct checkout inner = {.repository = text_format("%s/%s", outer->repository, folder),
                             .path = text_format("%s/%s", outer->path, folder),
                             .within = text_format("%s%s/", outer->within, folder)};
    if (access(text_format("%s/.git", inner.repository), F_OK) == 0) {
        if (git(inner.repository, NULL, "cat-file", "-e", commit, NULL))
            return error_new(
                "submodule %s lacks commit %.12s; run `git fetch` in it, with --unshallow if it is shallow",
                folder, commit);
        return add_checkout(trees, side, inner, commit);
    }
    /* One that is not checked out stays empty, as it is for the user. */
    return side == HEAD || is_users_submodule(outer, folder) ? NULL : restore_submodule(outer, folder);
}

static struct error *add_submodules(struct trees *trees, enum side side, const struct checkout *outer)
{
    strings entries = {0};
    TRY(git_list(outer->repository, &entries, "ls-tree", "-r", "-d", "-z", "--full-tree", outer->tree, NULL));
    EACH(entry, entries)
        if (text_starts(*entry, submodule_mode)) {
            char *folder = text_copy(*entry);
            const char *commit = strrchr(strsep(&folder, "\t"), ' ') + 1;
            TRY(add_submodule(trees, side, outer, folder, commit));
        }
    return NULL;
}

static struct error *add_checkout(struct trees *trees, enum side side, struct checkout checkout,
                                  const char *commit)
{
    const char *committed;
    TRY(subprocess_check_stop());
    TRY(git(checkout.repository, &committed, "rev-parse", text_format("%s^{tree}", commit), NULL));
    struct snapshot files = {committed, committed};
    if (side == HEAD)
        TRY(snapshot_take(checkout.repository, text_format("%s.allocdiff-index", checkout.path), &files));
    checkout.tree = files.tree;
    checkout.tracked_tree = files.tracked_tree;
    checkout.is_dirty = !text_same(checkout.tree, committed);
    PUSH(trees->sides[side], checkout);
    TRY((*checkout.within ? make_clone : make_worktree)(&checkout, commit));
    if (checkout.is_dirty)
        TRY(backdate_new_files(&checkout, commit));
    return add_submodules(trees, side, &checkout);
}

struct error *trees_add(struct trees *trees, enum side side, const char *repository, const char *commit,
                        const char *path)
{
    return add_checkout(trees, side, (struct checkout){.repository = repository, .path = path, .within = ""},
                        commit);
}

static const struct checkout *base_of(const struct trees *trees, const struct checkout *head)
{
    EACH(base, trees->sides[BASE])
        if (text_same(base->within, head->within))
            return base;
    return NULL;
}

bool trees_are_equal(const struct trees *trees, bool tracked_only)
{
    EACH(head, trees->sides[HEAD]) {
        const struct checkout *base = base_of(trees, head);
        if (base ? !text_same(base->tree, tracked_only ? head->tracked_tree : head->tree) : !tracked_only)
            return false;
    }
    return true;
}

struct error *trees_diff(const struct trees *trees, struct hunks *hunks)
{
    EACH(head, trees->sides[HEAD]) {
        const struct checkout *base = base_of(trees, head);
        if (base)
            TRY(git_add_hunks(head->repository, base->tree, head->tree, head->within, hunks));
    }
    return NULL;
}

struct error *trees_pull_request_diff(const struct trees *trees, const struct hunks **diff)
{
    const struct checkout *top = trees->sides[HEAD].at;
    const char *commit = git_pull_request_head(top->repository);
    struct hunks *hunks = commit ? NEW(struct hunks, .root = NULL) : NULL;
    *diff = hunks;
    return hunks ? git_add_hunks(top->repository, top->tree, commit, "", hunks) : NULL;
}

struct error *trees_reserve_run_path(struct trees *trees, const char *scratch, const char **run_path)
{
    /* Making the folder is what reserves it, so runs at the same time get different numbers. */
    for (unsigned number = 0;; number++) {
        const char *folder = path_resolve(scratch, text_format("../allocdiff-git-%u", number));
        if (mkdir(folder, S_IRWXU) == 0) {
            trees->reserved = folder;
            *run_path = text_format("%s/tree", folder);
            return NULL;
        }
        if (errno != EEXIST)
            return error_new("%s: cannot make this folder: %s; set TMPDIR", folder, strerror(errno));
    }
}

void trees_remove(const struct trees *trees)
{
    if (trees->reserved)
        folder_remove(trees->reserved);
    for (enum side side = 0; side < SIDES && trees->sides[side].count > 0; side++) {
        const struct checkout *top = trees->sides[side].at;
        folder_remove(top->path);
        /* It fails only for a worktree that was never added. */
        (void)!git(top->repository, NULL, "worktree", "remove", "--force", "--force", top->path, NULL);
    }
}
