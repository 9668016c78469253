/* Checks out a repository as a clone, and each of its submodules as a clone inside that. */
#include "run/git/tree.h"

#include "base/files.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "run/git/checkout_files.h"
#include "run/git/clone.h"
#include "run/git/copy.h"
#include "run/git/repository.h"
#include "run/git/snapshot.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A new file is made this much older than the checkout. No file system has coarser timestamps. */
enum { BACKDATE_SECONDS = 10 };

static const char submodule_mode[] = "160000 ";

static const char *path_of(const struct tree *tree, const struct checkout *checkout)
{
    return text_format("%s/%s", tree->path, checkout->within);
}

/* A stale build product that is not ignored must not look as new as its sources. So files that are not in the
 * commit are made older than those that are, and keep their order among themselves. */
static struct error *backdate_new_files(const struct checkout *checkout, const char *path)
{
    strings names = {0};
    TRY(git_list(checkout->repository, &names, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A",
                 checkout->commit, checkout->files, NULL));
    const time_t now = time(NULL);
    struct stat status;
    EACH(name, names)
        if (lstat(text_format("%s/%s", checkout->repository, *name), &status) == 0) {
            struct timespec when = status.st_mtime <= now ? status.st_mtim : (struct timespec){now + 1, 0};
            when.tv_sec -= BACKDATE_SECONDS;
            utimensat(AT_FDCWD, text_format("%s%s", path, *name), (struct timespec[]){when, when},
                      AT_SYMLINK_NOFOLLOW);
        }
    return NULL;
}

static struct error *write_checkout(const struct tree *tree, const struct checkout *checkout)
{
    const char *path = path_of(tree, checkout);
    TRY(subprocess_check_stop());
    TRY(clone_make(checkout->repository, checkout->commit, path));
    TRY(checkout_files_write(checkout->repository, NULL, checkout->files, path));
    return checkout->is_dirty ? backdate_new_files(checkout, path) : NULL;
}

/* Returns the setting that makes the user's old copy of a submodule its source, or NULL if git has kept none.
 */
static const char *local_source(const struct checkout *outer, const char *path, const char *folder)
{
    static const char before[] = "submodule.", after[] = ".path";
    strings keys = {0};
    if (git_list(path, &keys, "config", "--file", ".gitmodules", "-z", "--name-only", "--fixed-value",
                 "--get-regexp", "^submodule\\..*\\.path$", folder, NULL) ||
        keys.count == 0)
        return NULL;
    const char *rest = keys.at[0] + strlen(before),
               *name = text_copy_part(rest, strlen(rest) - strlen(after)), *copy;
    if (git_path(outer->repository, text_format("modules/%s", name), &copy) || access(copy, F_OK) != 0)
        return NULL;
    return text_format("submodule.%s.url=%s", name, copy);
}

/* Clones a submodule that the user's tree no longer has. */
static struct error *restore_submodule(const struct checkout *outer, const char *path, const char *folder)
{
    const char *source = local_source(outer, path, folder);
    if (source &&
        !git(path, NULL, "-c", source, "-c", "protocol.file.allow=always", "-c", "submodule.active=.",
             "submodule", "update", "--checkout", "--recursive", "--", folder, NULL))
        return NULL;
    struct error *error = git(path, NULL, "-c", "submodule.active=.", "submodule", "update", "--checkout",
                              "--recursive", "--", folder, NULL);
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

static struct error *add_checkout(struct tree *tree, bool with_changes, struct checkout checkout);

static struct error *add_submodule(struct tree *tree, bool with_changes, const struct checkout *outer,
                                   const char *folder, const char *commit)
{
    const struct checkout inner = {.repository = text_format("%s/%s", outer->repository, folder),
                                   .within = text_format("%s%s/", outer->within, folder),
                                   .commit = commit};
    if (access(text_format("%s/.git", inner.repository), F_OK) == 0) {
        if (git(inner.repository, NULL, "cat-file", "-e", commit, NULL))
            return error_new(
                "submodule %s lacks commit %.12s; run `git fetch` in it, with --unshallow if it is shallow",
                folder, commit);
        return add_checkout(tree, with_changes, inner);
    }
    /* One that is not checked out stays empty, as it is for the user. */
    return with_changes || is_users_submodule(outer, folder)
               ? NULL
               : restore_submodule(outer, path_of(tree, outer), folder);
}

static struct error *add_checkout(struct tree *tree, bool with_changes, struct checkout checkout)
{
    const char *committed;
    TRY(git_once(checkout.repository, &committed, "rev-parse", text_format("%s^{tree}", checkout.commit),
                 NULL));
    struct snapshot snapshot = {committed, committed};
    if (with_changes)
        TRY(snapshot_take(checkout.repository, text_format("%s.index", tree->path), &snapshot));
    checkout.files = snapshot.tree;
    checkout.tracked_files = snapshot.tracked_tree;
    checkout.is_dirty = !text_same(checkout.files, committed);
    PUSH(tree->checkouts, checkout);
    TRY(write_checkout(tree, &checkout));

    strings entries = {0};
    TRY(git_list(checkout.repository, &entries, "ls-tree", "-r", "-d", "-z", "--full-tree", checkout.files,
                 NULL));
    EACH(entry, entries)
        if (text_starts(*entry, submodule_mode)) {
            char *folder = text_copy(*entry);
            const char *commit = strrchr(strsep(&folder, "\t"), ' ') + 1;
            TRY(add_submodule(tree, with_changes, &checkout, folder, commit));
        }
    return NULL;
}

struct error *tree_check_out(const char *repository, const char *commit, bool with_changes, const char *path,
                             struct tree *tree)
{
    *tree = (struct tree){.path = path, .commit = commit};
    return add_checkout(tree, with_changes,
                        (struct checkout){.repository = repository, .within = "", .commit = commit});
}

struct error *tree_write(const struct tree *tree)
{
    folder_remove(tree->path);
    EACH(checkout, tree->checkouts)
        TRY(write_checkout(tree, checkout));
    return NULL;
}

struct error *tree_write_from(const struct tree *tree, const struct tree *original)
{
    folder_remove(tree->path);
    TRY(copy_path(original->path, tree->path));
    EACH(checkout, tree->checkouts)
        TRY(checkout_files_write(checkout->repository, tree_checkout_at(original, checkout->within)->files,
                                 checkout->files, path_of(tree, checkout)));
    return NULL;
}

const struct checkout *tree_checkout_at(const struct tree *tree, const char *within)
{
    EACH(checkout, tree->checkouts)
        if (text_same(checkout->within, within))
            return checkout;
    return NULL;
}

bool tree_is_dirty(const struct tree *tree)
{
    EACH(checkout, tree->checkouts)
        if (checkout->is_dirty)
            return true;
    return false;
}

bool trees_are_equal(const struct tree *base, const struct tree *head, bool tracked_only)
{
    EACH(new, head->checkouts) {
        const struct checkout *old = tree_checkout_at(base, new->within);
        if (old ? !text_same(old->files, tracked_only ? new->tracked_files : new->files) : !tracked_only)
            return false;
    }
    return true;
}

struct error *trees_diff(const struct tree *base, const struct tree *head, struct hunks *hunks)
{
    EACH(new, head->checkouts) {
        const struct checkout *old = tree_checkout_at(base, new->within);
        if (old)
            TRY(git_add_hunks(new->repository, old->files, new->files, new->within, hunks));
    }
    return NULL;
}

struct error *tree_pull_request_diff(const struct tree *tree, const struct hunks **diff)
{
    const struct checkout *top = tree->checkouts.at;
    const char *commit = git_pull_request_head(top->repository);
    struct hunks *hunks = commit ? NEW(struct hunks, .root = NULL) : NULL;
    *diff = hunks;
    return hunks ? git_add_hunks(top->repository, top->files, commit, "", hunks) : NULL;
}
