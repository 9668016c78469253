/* Makes the git trees in a temporary index, by undoing the changes to test files one kind at a time. */
#include "run/same_tests/test_changes.h"

#include "base/files.h"
#include "base/text.h"
#include "explain/source/outline.h"
#include "run/git/index_flags.h"
#include "run/git/run.h"
#include "run/same_tests/rust_tests.h"
#include "run/same_tests/test_names.h"

#include <stdlib.h>
#include <string.h>

/* One entry of `git diff-tree --raw`. A side that lacks the file has a NULL path. */
struct file_change {
    const char *paths[SIDES], *modes[SIDES], *blobs[SIDES];
};

typedef VECTOR(struct file_change) file_changes;

/* The work on one repository or submodule. */
struct split {
    const struct map *test_files; /* by their paths in the whole tree; or NULL to go by names */
    const struct checkout *sides[SIDES];
    const char *base_folder, *scratch_file;
    struct test_changes *result;
    strings to_restore, to_remove, data_to_remove;
};

static struct error *list_matches(const struct tree *tree, const char *prefix, const strings *pathspecs,
                                  struct map *found)
{
    strings words = text_split("-c submodule.active=. ls-files -z --full-name --recurse-submodules --", " ");
    EACH(pathspec, *pathspecs)
        PUSH(words, *pathspec);
    strings paths = {0};
    struct error *error = git_list_words(text_format("%s/%s", tree->path, prefix), &paths, &words);
    if (error && error->detail)
        error->message =
            "--test-files: git refuses a pathspec; give paths inside the repository, such as tests/";
    EACH(path, paths)
        *map_slot(found, *path) = found;
    return error;
}

static struct error *list_changes(const struct split *split, file_changes *changes)
{
    strings entries = {0};
    TRY(git_list(split->sides[HEAD]->repository, &entries, "diff-tree", "-r", "-z", "-M",
                 "--ignore-submodules", split->sides[BASE]->files, split->sides[HEAD]->files, NULL));
    /* Each entry is ":MODE MODE BLOB BLOB STATUS", and then a path, or two for a rename. */
    for (uint32_t i = 0; i + 1 < entries.count; i++) {
        const strings fields = text_split(entries.at[i] + 1, " ");
        const char status = *fields.at[4], *old = entries.at[++i],
                   *new = status == 'R' ? entries.at[++i] : old;
        PUSH(*changes, (struct file_change){{status == 'A' ? NULL : old, status == 'D' ? NULL : new},
                                            {fields.at[0], fields.at[1]},
                                            {fields.at[2], fields.at[3]}});
    }
    return NULL;
}

static const char *whole_path(const struct split *split, const char *path)
{
    return text_format("%s%s", split->sides[HEAD]->within, path);
}

/* Looks for the declaration of a Rust file's module, and of each module around that, in base's tree. */
static bool is_in_test_module(const struct split *split, const char *path)
{
    static const char *const parents[] = {"/lib.rs", "/main.rs", "/mod.rs", ".rs"};
    char *folder = text_copy_part(path, strlen(path) - strlen(".rs"));
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        for (size_t i = 0; i < LENGTH(parents); i++) {
            char *text;
            size_t length;
            if (!file_read(text_format("%s/%s%s", split->base_folder, folder, parents[i]), SIZE_MAX, &text,
                           &length) &&
                rust_tests_declare_module(text, slash + 1))
                return true;
        }
    }
    return false;
}

static bool is_test_file(const struct split *split, const char *path)
{
    if (!path)
        return false;
    path = whole_path(split, path);
    if (text_ends(path, ".rs") && is_in_test_module(split, text_format("./%s", path)))
        return true;
    return split->test_files ? map_get(split->test_files, path) != NULL : name_suggests_tests(path);
}

static struct error *put_blob(const struct split *split, const char *mode, const char *blob, const char *path)
{
    return git(split->sides[HEAD]->repository, NULL, "-c", NOT_SPARSE, "update-index", "--add", "--cacheinfo",
               mode, blob, path, NULL);
}

/* The text goes through the user's filters both ways, as it would in a checkout. */
static struct error *restore_rust_tests(const struct split *split, const struct file_change *change)
{
    const char *repository = split->sides[HEAD]->repository, *path = change->paths[HEAD], *blob;
    const char *texts[SIDES] = {"", ""};
    for (enum side side = 0; side < SIDES; side++)
        if (change->paths[side])
            TRY(git(repository, &texts[side], "cat-file", "--filters", "--path", path, change->blobs[side],
                    NULL));
    const char *text = rust_tests_restore(texts[BASE], texts[HEAD]);
    if (!text)
        return NULL;
    if (change->paths[BASE])
        PUSH(split->result->edited, whole_path(split, path));
    TRY(file_write_temporary(split->scratch_file, text));
    TRY(git(repository, &blob, "hash-object", "-w", "--path", path, split->scratch_file, NULL));
    return put_blob(split, change->modes[HEAD], blob, path);
}

static bool is_rust_source(const struct split *split, const struct file_change *change)
{
    const char *path = change->paths[HEAD];
    return path && text_ends(path, ".rs") && text_starts(change->modes[HEAD], "100") &&
           !is_test_file(split, path);
}

static struct error *hold(struct split *split, const struct file_change *change)
{
    const char *old = change->paths[BASE], *new = change->paths[HEAD];
    if (is_test_file(split, old)) {
        PUSH(split->to_restore, old);
        PUSH(split->result->edited, whole_path(split, old));
    } else if (old && is_rust_source(split, change)) {
        TRY(restore_rust_tests(split, change));
    }
    if (text_same(old, new) || !is_test_file(split, new))
        return NULL;
    PUSH(split->to_remove, new);
    PUSH(split->result->added, whole_path(split, new));
    if (!outline_read(new, "")) {
        PUSH(split->data_to_remove, new);
        PUSH(split->result->added_data, whole_path(split, new));
    }
    /* A renamed file gets base's text under both names, since the build may ask for either. */
    return is_test_file(split, old) ? put_blob(split, change->modes[BASE], change->blobs[BASE], new) : NULL;
}

/* Gives the paths the entries that base has, which may be none, and writes the index out. */
static struct error *reset_to_base(const struct split *split, const strings *paths, const char **tree)
{
    const char *repository = split->sides[HEAD]->repository;
    TRY(git_on_paths(repository, paths, "-c", NOT_SPARSE, "--literal-pathspecs", "reset", "-q",
                     split->sides[BASE]->files, NULL));
    return git(repository, tree, "write-tree", NULL);
}

/* `index` is that of the checkout in each tree. */
static struct error *split_checkout(struct split *split, uint32_t index)
{
    struct checkout *held = &split->result->held.checkouts.at[index],
                    *without_data = &split->result->without_data.checkouts.at[index],
                    *without_tests = &split->result->without_tests.checkouts.at[index];
    file_changes changes = {0};
    TRY(list_changes(split, &changes));
    TRY(git(held->repository, NULL, "-c", NOT_SPARSE, "read-tree", held->files, NULL));
    EACH(change, changes)
        TRY(hold(split, change));
    TRY(reset_to_base(split, &split->to_restore, &held->files));
    without_data->files = without_tests->files = held->files;
    if (split->data_to_remove.count > 0)
        TRY(reset_to_base(split, &split->data_to_remove, &without_data->files));
    bool adds_tests = split->to_remove.count > 0;
    EACH(change, changes)
        if (!change->paths[BASE] && is_rust_source(split, change)) {
            TRY(restore_rust_tests(split, change));
            adds_tests = true;
        }
    return adds_tests ? reset_to_base(split, &split->to_remove, &without_tests->files) : NULL;
}

static struct tree copy_of(const struct tree *tree, const char *path)
{
    struct tree copy = {.path = path, .commit = tree->commit};
    EACH(checkout, tree->checkouts)
        PUSH(copy.checkouts, *checkout);
    return copy;
}

struct error *test_changes_find(const struct tree *base, const struct tree *head, const strings *pathspecs,
                                const char *prefix, const char *path, struct test_changes *changes)
{
    *changes = (struct test_changes){.held = copy_of(head, path),
                                     .without_data = copy_of(head, path),
                                     .without_tests = copy_of(head, path)};
    struct map test_files = {0};
    if (pathspecs->count > 0) {
        TRY(list_matches(base, prefix, pathspecs, &test_files));
        TRY(list_matches(head, prefix, pathspecs, &test_files));
    }
    struct error *error = NULL;
    setenv("GIT_INDEX_FILE", text_format("%s.index", path), true);
    for (uint32_t i = 0; i < head->checkouts.count && !error; i++) {
        const struct checkout *new = &head->checkouts.at[i], *old = tree_checkout_at(base, new->within);
        struct split split = {pathspecs->count > 0 ? &test_files : NULL,
                              {old, new},
                              base->path,
                              text_format("%s.text", path),
                              .result = changes};
        if (old && !text_same(old->files, new->files))
            error = split_checkout(&split, i);
    }
    unsetenv("GIT_INDEX_FILE");
    return error;
}
