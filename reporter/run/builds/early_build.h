/* Builds head while the caller builds base, on the processors that base's build leaves idle. It runs in a
 * sandbox, so both builds have one path, and neither can disturb the other. A build that needs more than the
 * sandbox allows fails there, and the caller then builds head in the ordinary way. */
#pragma once

#include "run/record/ab_session.h"

struct early_build {
    pid_t supervisor; /* or -1 */
    int channel;
    const char *mount_point;
};

/* After EARLY_FAILED, the tree and its surroundings must be written again. */
enum early_outcome { EARLY_NOT_STARTED, EARLY_FAILED, EARLY_BUILT };

/* `temporary` is a free path, which becomes the build's TMPDIR. */
struct early_build early_build_start(const struct ab_side *head, struct command command,
                                     const char *temporary);

/* Call this when base's build has ended. It waits for head's, or if `cancels` is set, kills it. */
enum early_outcome early_build_finish(struct early_build early, bool cancels);
