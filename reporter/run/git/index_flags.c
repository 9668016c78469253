/* Reads the flags from `git ls-files -v`, and clears them with `git update-index`. */
#include "run/git/index_flags.h"

#include "base/text.h"
#include "run/git/run.h"

#include <ctype.h>
#include <sys/stat.h>

struct error *index_flags_clear(const char *repository, strings *unskipped)
{
    strings entries = {0}, assumed = {0};
    TRY(git_list(repository, &entries, "-c", NOT_SPARSE, "ls-files", "-v", "-z", NULL));
    /* Each entry is a letter, a space and a path. S means skip-worktree, and lower case assume-unchanged. */
    EACH(entry, entries) {
        const int letter = (unsigned char)**entry;
        const char *path = *entry + 2;
        struct stat status;
        if (islower(letter))
            PUSH(assumed, path);
        if ((letter == 'S' || letter == 's') && lstat(text_format("%s/%s", repository, path), &status) == 0)
            PUSH(*unskipped, path);
    }
    TRY(git_on_paths(repository, &assumed, "-c", NOT_SPARSE, "update-index", "--no-assume-unchanged", NULL));
    return git_on_paths(repository, unskipped, "-c", NOT_SPARSE, "update-index", "--no-skip-worktree", NULL);
}
