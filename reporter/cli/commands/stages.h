/* The steps that several commands share. */
#pragma once

#include "cli/commands/reports.h"
#include "explain/blame/blame.h"
#include "run/record/recorder.h"

/* A rise that is the same in this many rounds is not chance. If a count took one of two values at random, all
 * of head's runs would be high and all of base's low in only 1 comparison of 4,096. */
enum { STEADY_ROUNDS = 6 };

/* Reads a dump, or a folder of shards, as one more run of a side. */
FALLIBLE stage_load(runs *side, const char *path);

/* Names the frames of the runs, and marks the wrappers among them. */
struct function_table *stage_name_frames(const struct options *options, const runs sides[SIDES]);

/* Names the frames of the runs, and under --within or --without replaces each run with a narrowed copy.
 * Stores what blame_verdict needs, which includes the hunks of --changed.
 */
FALLIBLE stage_prepare(const struct options *options, runs sides[SIDES], struct blame_options *blame_options);

/* Starts the report of a verdict, with no explanation yet. `hunks` may be NULL. */
struct report *stage_report(const struct options *options, const struct verdict *verdict,
                            const struct hunks *hunks);

/* Prepares, compares and blames. `hunks` takes the place of --changed if it is not NULL. */
FALLIBLE stage_judge(const struct options *options, runs sides[SIDES], const struct hunks *hunks,
                     struct report **report);

/* The last step of every command that judges: applies --gate waste and the accepted causes. It replaces the
 * report's verdict with a revised one, so call it once the report is explained. */
FALLIBLE stage_gate(struct report *report);

/* Returns the folder that reports give source paths relative to. */
const char *stage_source_root(const struct run *run, const struct hunks *hunks);

/* Opens the recorder, and warns if addresses will still be random. */
FALLIBLE stage_open_recorder(const struct options *options, struct recorder *recorder);
