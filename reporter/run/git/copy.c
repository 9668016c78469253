/* Runs cp, which shares the files' blocks where the file system can. */
#include "run/git/copy.h"

#include "base/subprocess.h"
#include "base/text.h"

#include <unistd.h>

struct error *copy_path(const char *original, const char *copy)
{
    const char *const arguments[] = {"cp", "-a", "-H", "--reflink=auto", "--", original, copy, NULL};
    struct ending ending;
    const char *output;
    TRY(subprocess_capture((struct command){arguments, .environment = (char *[]){(char *)"LC_ALL=C", NULL}},
                           &ending, &output, NULL));
    TRY(subprocess_check_stop());
    const strings complaints = text_split(output, "\n");
    bool lacks_only_unreadable = complaints.count > 0 && access(copy, F_OK) == 0;
    EACH(line, complaints)
        lacks_only_unreadable &= text_ends(*line, "Permission denied");
    if (ending_status(ending) == 0 || lacks_only_unreadable)
        return NULL;
    struct error *error = error_new("%s: cannot be copied to %s; check TMPDIR", original, copy);
    error->detail = subprocess_last_lines(output);
    return error;
}
