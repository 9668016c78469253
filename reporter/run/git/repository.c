/* Finds commits, and reads diffs and commit messages. */
#include "run/git/repository.h"

#include "base/files.h"
#include "base/text.h"
#include "load/diff.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A file that the attributes call binary is compared as text only up to this size. */
enum { MARKED_BINARY_LIMIT = 16 << 20 };

struct error *git_top(const char *folder, const char **top)
{
    /* These are set when allocdiff runs in a git hook. They would make every git command act on the user's
     * tree. */
    static const char *const variables[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
                                            "GIT_COMMON_DIR"};
    for (size_t i = 0; i < LENGTH(variables); i++)
        unsetenv(variables[i]);
    struct error *error = git(folder, top, "rev-parse", "--show-toplevel", NULL);
    if (error && error->detail)
        error->message = text_format(
            "%s: not in a git work tree that can be used; run allocdiff in one, or name one with --repo",
            folder);
    return error;
}

static bool is_shallow(const char *repository)
{
    const char *answer;
    return !git(repository, &answer, "rev-parse", "--is-shallow-repository", NULL) &&
           text_same(answer, "true");
}

static const char *shallow_advice(const char *fetch_arguments)
{
    return text_format("this is a shallow clone: run `git fetch --unshallow%s`, or set `fetch-depth: 0` "
                       "(GitHub) or `GIT_DEPTH: 0` (GitLab)",
                       fetch_arguments);
}

/* A shallow clone usually fetches only one branch, so the advice includes a refspec for all of them. */
static const char *missing_ref_advice(const char *repository, const char *ref)
{
    const char *names, *remote = NULL;
    const strings remotes = git(repository, &names, "remote", NULL) ? (strings){0} : text_split(names, "\n");
    EACH(name, remotes)
        if (!remote || text_starts(ref, text_format("%s/", *name)))
            remote = *name;
    if (!remote || text_starts(ref, "HEAD"))
        return shallow_advice("");
    const char *words[] = {remote, text_format("+refs/heads/*:refs/remotes/%s/*", remote)};
    const char *advice = shallow_advice(text_format(" %s", text_shell_words(words, LENGTH(words))));
    return text_starts(ref, text_format("%s/", remote))
               ? advice
               : text_format("%s; if it is a branch, then name it as %s/%s", advice, remote, ref);
}

struct error *git_commit(const char *repository, const char *ref, const char **commit)
{
    if (!git_once(repository, commit, "rev-parse", "--verify", "--end-of-options",
                  text_format("%s^{commit}", ref), NULL))
        return NULL;
    return error_new("%s: no such commit in %s; %s", ref, repository,
                     is_shallow(repository) ? missing_ref_advice(repository, ref)
                                            : "check the name, or fetch it");
}

struct error *git_merge_base(const char *repository, const char *ref, const char **commit)
{
    const char *other;
    TRY(git_commit(repository, ref, &other));
    if (!git(repository, commit, "merge-base", other, "HEAD", NULL))
        return NULL;
    return error_new("%s and HEAD have no merge base; %s", ref,
                     is_shallow(repository) ? shallow_advice("")
                                            : "name a branch that shares history with this one");
}

const char *git_pull_request_head(const char *repository)
{
    const char *ref = getenv("GITHUB_REF"), *head, *second_parent;
    const bool is_test_merge = ref && glob_matches("refs/pull/*/merge", ref) &&
                               !git(repository, &head, "rev-parse", "HEAD", NULL) &&
                               text_same(head, getenv("GITHUB_SHA"));
    return is_test_merge && !git(repository, &second_parent, "rev-parse", "--verify", "HEAD^2", NULL)
               ? second_parent
               : NULL;
}

static bool is_text_file(const char *path)
{
    char *text;
    size_t length;
    if (file_read(path, MARKED_BINARY_LIMIT, &text, &length))
        return false;
    const bool has_no_nul = strlen(text) == length;
    mem_free(text);
    return has_no_nul;
}

struct error *git_add_hunks(const char *repository, const char *base, const char *head, const char *folder,
                            struct hunks *hunks)
{
    /* These are the plumbing commands, which the user's diff settings do not reach. diff-index takes only one
     * tree, so an option stands in for the second. */
    const char *command = head ? "diff-tree" : "diff-index", *second = head ? head : "-r", *diff;
    const char *whole_files = "-U1000000";
    TRY(git(repository, &diff, command, "-p", whole_files, "-M", base, second, NULL));
    hunks_add(hunks, diff, folder);
    if (!strstr(diff, "\nBinary files "))
        return NULL;

    /* That diff leaves out a text file that an attribute such as `*.c -diff` calls binary, or that git-crypt
     * stores encrypted. */
    static const char binary[] = "-\t-\t";
    strings entries = {0};
    TRY(git_list(repository, &entries, command, "-r", "-z", "--numstat", "-M", base, second, NULL));
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *entry = entries.at[i], *old_path = strchr(strchr(entry, '\t') + 1, '\t') + 1,
                   *new_path = old_path;
        /* A renamed file has its two paths in the entries that follow. */
        if (!*old_path) {
            old_path = entries.at[++i];
            new_path = entries.at[++i];
        }
        if (text_starts(entry, binary) && is_text_file(text_format("%s/%s", repository, new_path))) {
            TRY(git(repository, &diff, "--literal-pathspecs", command, "-p", whole_files, "-M", "--text",
                    "--textconv", base, second, "--", old_path, new_path, NULL));
            hunks_add(hunks, diff, folder);
        }
    }
    return NULL;
}

/* Returns what follows the colon of an Allocdiff-Accept line, or NULL for any other line. A squash merge may
 * have indented the line, or made it an item of a list. */
static const char *accept_value(const char *line)
{
    static const char key[] = "Allocdiff-Accept";
    line += strspn(line, " \t*-");
    if (strncasecmp(line, key, strlen(key)) != 0)
        return NULL;
    line += strlen(key);
    line += strspn(line, " \t");
    return *line == ':' ? line + 1 : NULL;
}

static void add_accepts_of(const char *commit, char *message, struct rules *rules)
{
    for (const char *line; (line = strsep(&message, "\n"));) {
        const char *value = accept_value(line);
        if (!value)
            continue;
        /* As in any trailer, the value goes on over the lines that are indented further. */
        const size_t indent = (size_t)(strpbrk(line, "Aa") - line);
        while (message && strspn(message, " \t") > indent && !accept_value(message))
            value = text_format("%s\n%s", value, strsep(&message, "\n"));
        const strings parts = text_split(value, "\r\n\t");
        if (parts.count > 0)
            rules_add_acceptance(rules, text_join(&parts, " "), commit);
    }
}

struct error *git_add_accepts(const char *repository, const char *base, const char *head, struct rules *rules)
{
    strings entries = {0};
    TRY(git_list(repository, &entries, "log", "-z", "--reverse", "--no-show-signature", "--format=%H%n%B",
                 text_format("%s..%s", base, head), "--", NULL));
    EACH(entry, entries) {
        char *message = text_copy(*entry);
        const char *commit = strsep(&message, "\n");
        add_accepts_of(commit, message, rules);
    }
    return NULL;
}

const char *git_subject(const char *repository, const char *commit)
{
    const char *subject;
    return git(repository, &subject, "log", "-1", "--no-show-signature", "--format=%s", commit, "--", NULL)
               ? ""
               : subject;
}
