/* Which process started which, worked out from a dump's records. */
#pragma once

#include "model/dump.h"

struct launch_origin {
    const struct image *starter; /* an earlier image, or NULL if none is known */
    const window_ids *windows;   /* the starter's windows in which it was started, or NULL */
    bool by_exec;                /* the starter is the same process */
};

struct lineage {
    struct launch_origin *origins; /* by the index of the image */
    launch_list escaped;           /* the execs, spawns and forks that no image answers */
};

struct lineage lineage_trace(const struct dump *dump);
void lineage_free(struct lineage *lineage);
