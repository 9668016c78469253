/* Two programs in one sitting, interleaved, so that whatever the host does to one it does to the other. */
#pragma once

#include "base/side.h"
#include "record/record.h"

struct contender {
    struct take take; /* but for its dump */
    /* If set, the tree at `parked` is moved to `stage` for each run: both sides then have the very same
     * paths. */
    const char *parked, *stage;
};

struct sitting {
    struct contender sides[SIDES];
    size_t warmups, rounds;
    int64_t expected_exit;
    const char *folder; /* for the dumps: base.N.dump and head.N.dump, after the label */
    const char *label;
    void (*progress)(size_t done, size_t total);
};

/* Each round swaps which side goes first. With several, the last starts in a later second than the first. */
FALLIBLE sitting_run(struct studio *studio, const struct sitting *sitting, runs sides[SIDES]);

/* Moves a contender's tree onto the stage, or back. */
FALLIBLE contender_enter(const struct contender *contender);
void contender_leave(const struct contender *contender);
