/* Writes a repository's few files directly, as gitrepository-layout(5) describes them. `git clone` would copy
 * every object of a shallow repository, and would rename the branches. */
#include "run/git/clone.h"

#include "base/files.h"
#include "base/text.h"
#include "run/git/run.h"

#include <string.h>
#include <unistd.h>

enum { SHA256_DIGITS = 64 };

static struct error *write_part(const char *git_folder, const char *name, const char *text)
{
    const char *path = text_format("%s/%s", git_folder, name);
    TRY(folder_make(path_resolve(path, "../")));
    return file_write_temporary(path, text);
}

static struct error *write_history(const char *repository, const char *users_folder, const char *git_folder)
{
    const char *refs;
    TRY(write_part(git_folder, "objects/info/alternates", text_format("%s/objects\n", users_folder)));
    TRY(git_once(repository, &refs, "for-each-ref", "--format=%(objectname) %(refname)", NULL));
    if (*refs)
        TRY(write_part(git_folder, "packed-refs", text_format("%s\n", refs)));
    char *boundary;
    size_t length;
    return file_read(text_format("%s/shallow", users_folder), SIZE_MAX, &boundary, &length)
               ? NULL
               : write_part(git_folder, "shallow", boundary);
}

/* The user's settings are included, for their remotes and filters. The later lines override those that would
 * lead out of the checkout. */
static const char *settings_text(const char *users_folder, bool is_sha256)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    fputs("[include]\n\tpath = \"", out);
    for (const char *at = users_folder; *at; at++)
        fprintf(out, "%s%c", strchr("\"\\\n", *at) ? "\\" : "", *at == '\n' ? 'n' : *at);
    fprintf(out,
            "/config\"\n[core]\n\trepositoryFormatVersion = %d\n\tbare = false\n\thooksPath = .git/hooks\n"
            "\tfsmonitor = false\n%s",
            is_sha256, is_sha256 ? "[extensions]\n\tobjectFormat = sha256\n" : "");
    return writer_close(&writer);
}

struct error *clone_make(const char *repository, const char *commit, const char *path)
{
    /* Builds expect these of a clone, as when they install a hook or depend on the log of HEAD. */
    static const char *const folders[] = {"hooks", "info", "objects/pack", "refs/heads", "refs/tags"};
    const char *git_folder = text_format("%s/.git", path), *users_folder, *keys;
    for (size_t i = 0; i < LENGTH(folders); i++)
        TRY(folder_make(text_format("%s/%s", git_folder, folders[i])));
    TRY(write_part(git_folder, "logs/HEAD", ""));
    TRY(write_part(git_folder, "HEAD", text_format("%s\n", commit)));
    TRY(git_once(repository, &users_folder, "rev-parse", "--path-format=absolute", "--git-common-dir", NULL));
    TRY(write_part(git_folder, "config", settings_text(users_folder, strlen(commit) == SHA256_DIGITS)));
    /* The filter of git-crypt looks for its keys there, as when a build runs `git describe --dirty`. */
    TRY(git_path(repository, "git-crypt", &keys));
    if (access(keys, F_OK) == 0)
        (void)!symlink(keys, text_format("%s/git-crypt", git_folder));
    return write_history(repository, users_folder, git_folder);
}
