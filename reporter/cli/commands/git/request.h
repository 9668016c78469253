/* A change to judge: two built trees, and how to compare them. */
#pragma once

#include "cli/options/options.h"
#include "run/git/tree.h"

struct change_request {
    const struct options *options; /* with the acceptances that apply to this change */
    const struct tree *trees[SIDES];
    const char *sources;     /* a folder that has head's files for as long as the report is in use */
    strings only;            /* under --tests, the only windows that matter; or empty */
    bool may_lack_windows;   /* head is an unfinished change, which need not have all that base has */
    const char *reused_dump; /* under --tests, a first run of base that was recorded earlier; or NULL */
};
