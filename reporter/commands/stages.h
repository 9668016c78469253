/* The steps that several commands share. */
#pragma once

#include "commands/deliver.h"
#include "record/sitting.h"

/* Names the runs' frames, and applies --within. Stores what blame_verdict needs, with the hunks of --changed.
 */
FALLIBLE stage_prepare(const struct options *options, const runs sides[SIDES], struct inquiry *inquiry);

/* Prepares, compares and blames. `hunks` takes the place of --changed if it is not NULL. */
FALLIBLE stage_judge(const struct options *options, const runs sides[SIDES], const struct hunks *hunks,
                     struct verdict **verdict);

/* The folder that source paths are shown from. */
const char *stage_source_root(const struct run *run, const struct hunks *hunks);

/* Opens a studio, and says so if addresses will still be random. */
FALLIBLE stage_open_studio(const struct options *options, struct studio *studio);

/* A sitting as the flags describe it, but for its contenders. */
FALLIBLE stage_plan_sitting(const struct options *options, const struct studio *studio,
                            struct sitting *sitting);

/* Runs a sitting, showing progress on a terminal. */
FALLIBLE stage_sit(struct studio *studio, struct sitting *sitting, runs sides[SIDES]);
