#include "record/trees.h"

#include "base/files.h"
#include "base/text.h"
#include "record/git.h"
#include "record/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Reads the user's files through an index of its own, which starts as a copy of theirs. */
static struct error *snapshot_through(const char *index, struct checkout *checkout, const char **untracked)
{
    const char *repository = checkout->repository, *own_index;
    TRY(git(repository, &own_index, "rev-parse", "--path-format=absolute", "--git-path", "index", NULL));
    struct ending ending;
    const char *ignored;
    /* With its time kept, git still knows which entries it cannot trust. */
    TRY(process_capture((struct command){.arguments = (const char *[]){"cp", "-p", own_index, index, NULL}},
                        &ending, &ignored, NULL));
    setenv("GIT_INDEX_FILE", index, true);
    TRY(git(repository, NULL, "add", "--update", NULL));
    TRY(git(repository, &checkout->tracked_tree, "write-tree", NULL));
    TRY(git(repository, untracked, "-c", "core.quotePath=false", "ls-files", "--others", "--exclude-standard",
            NULL));
    TRY(git(repository, NULL, "add", "--all", NULL));
    return git(repository, &checkout->tree, "write-tree", NULL);
}

static struct error *snapshot(struct checkout *checkout, const char **untracked)
{
    const char *index = text_format("%s.index", checkout->path);
    struct error *error = snapshot_through(index, checkout, untracked);
    unsetenv("GIT_INDEX_FILE");
    unlink(index);
    return error;
}

/* An old build product that nobody ignored must not look as new as its sources. */
static void keep_times(const struct checkout *checkout, const char *untracked)
{
    char *rest = text_copy(untracked);
    struct stat status;
    for (const char *name; (name = strsep(&rest, "\n"));)
        if (*name && lstat(text_format("%s/%s", checkout->repository, name), &status) == 0) {
            const time_t before_checkout = time(NULL) - 10;
            const struct timespec when =
                status.st_mtime < before_checkout ? status.st_mtim : (struct timespec){before_checkout, 0};
            utimensat(AT_FDCWD, text_format("%s/%s", checkout->path, name), (struct timespec[]){when, when},
                      AT_SYMLINK_NOFOLLOW);
        }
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
    /* One that is not checked out stays empty, as it is for the user. One that head has dropped is fetched.
     */
    if (side == HEAD || access(inner.repository, F_OK) == 0)
        return NULL;
    return git(outer->path, NULL, "submodule", "update", "--init", "--recursive", "--", folder, NULL);
}

static struct error *add_submodules(struct trees *trees, enum side side, const struct checkout *outer)
{
    static const char mode[] = "160000 commit ";
    const char *listing;
    TRY(git(outer->repository, &listing, "-c", "core.quotePath=false", "ls-tree", "-r", "-d", "--full-tree",
            outer->tree, NULL));
    char *rest = text_copy(listing);
    for (char *line; (line = strsep(&rest, "\n"));)
        if (text_starts(line, mode)) {
            const char *commit = strsep(&line, "\t") + strlen(mode);
            TRY(add_submodule(trees, side, outer, line, commit));
        }
    return NULL;
}

static struct error *add_checkout(struct trees *trees, enum side side, struct checkout checkout,
                                  const char *commit)
{
    const char *untracked = "", *committed;
    TRY(process_check_stop());
    TRY(git(checkout.repository, &committed, "rev-parse", text_format("%s^{tree}", commit), NULL));
    checkout.tree = checkout.tracked_tree = committed;
    if (side == HEAD)
        TRY(snapshot(&checkout, &untracked));
    checkout.is_dirty = !text_same(checkout.tree, committed);
    PUSH(trees->sides[side], checkout);
    TRY(git(checkout.repository, NULL, "worktree", "add", "--detach", "--no-checkout", checkout.path, commit,
            NULL));
    TRY(git(checkout.path, NULL, "read-tree", "--reset", "-u", "--no-recurse-submodules", checkout.tree,
            NULL));
    keep_times(&checkout, untracked);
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

void trees_remove(const struct trees *trees)
{
    for (enum side side = 0; side < SIDES; side++)
        EACH(checkout, trees->sides[side]) {
            folder_remove(checkout->path);
            /* It fails only for a worktree that was never added. */
            (void)!git(checkout->repository, NULL, "worktree", "remove", "--force", "--force", checkout->path,
                       NULL);
        }
}
