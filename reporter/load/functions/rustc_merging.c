/* Uses a wrapper around rustc, because RUSTFLAGS would replace the flags in a project's cargo configuration.
 */
#include "load/functions/rustc_merging.h"

#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The flag needs RUSTC_BOOTSTRAP on a stable compiler. A build script that probes for nightly features must
 * not see that, so only optimised builds get it. Those are also the only ones that merge. */
static const char script[] =
    "#!/bin/sh\n"
    "[ -z \"$CARGO_CRATE_NAME\" ] || : >\"$0.$CARGO_CRATE_NAME\"\n"
    "case \" $* \" in\n"
    "*opt-level=[123sz]' '* | *' -O '*) RUSTC_BOOTSTRAP=1 exec \"$@\" -Zmerge-functions=disabled ;;\n"
    "esac\n"
    "exec \"$@\"\n";

static const char *wrapper;

struct error *rustc_merging_turn_off(const char *folder)
{
    const char *users = getenv("RUSTC_WORKSPACE_WRAPPER");
    if (users && *users)
        return NULL;
    wrapper = text_format("%s/rustc-wrapper", path_absolute(folder));
    TRY(file_replace(wrapper, script));
    if (chmod(wrapper, S_IRWXU) != 0)
        return error_new("%s: %s; set TMPDIR to a folder that can hold programs", wrapper, strerror(errno));
    setenv("RUSTC_WORKSPACE_WRAPPER", wrapper, true);
    return NULL;
}

/* A name starts with its crate, as in `app::parse` and `<app::Token as Clone>::clone`. */
bool rustc_merging_is_off(const char *function)
{
    const char *crate = function + strspn(function, "<&");
    return wrapper && access(text_format("%s.%.*s", wrapper, (int)strcspn(crate, ":"), crate), F_OK) == 0;
}
