/* Runs two programs in turns, so that whatever the host does to one, it also does to the other. */
#pragma once

#include "base/side.h"
#include "model/rules.h"
#include "run/record/build_origin.h"
#include "run/record/recorder.h"

struct ab_side {
    struct run_request request; /* but for its dump */
    /* If set, the tree at `idle_path` is moved to `run_path` for each run: both sides then have the very same
     * paths. */
    const char *idle_path, *run_path;
    /* What lies around the tree is moved with it, from the first of these folders into the second. */
    const char *idle_surroundings, *run_surroundings;
    struct build_origin *origin; /* checks what each run loaded, if there are trees */
    const char *name;            /* for its dumps and in messages, if that is not base or head */
    const char *reused_dump;     /* is loaded in place of a run; or NULL */
    const struct run *beside;    /* whose stack table its run is to extend, as in run_load_beside; or NULL */
};

struct ab_session;

/* Records one run of a side. Round 0 is for the warm-ups, whose dumps are not kept. */
typedef FALLIBLE side_recorder(void *context, const struct recorder *recorder,
                               const struct ab_session *session, enum side side, size_t round,
                               struct recording *recording);

struct ab_session {
    struct ab_side sides[SIDES];
    size_t warmups, rounds;
    const struct rules *rules;
    const char *folder; /* for the dumps: base.N.dump and head.N.dump, after the label */
    const char *label;
    bool is_partial;         /* as in struct run */
    const strings *selected; /* under --tests, the windows of the tests that are to run, or NULL for all */
    strings only;            /* under --tests, the only windows that matter from the start; or empty */
    void (*progress)(size_t done, size_t total); /* or NULL */

    /* If this is set, it is asked after each round from the second on whether more rounds are needed. */
    bool (*is_settled)(const void *context, const runs sides[SIDES]);
    /* If this is set, it is asked after the last round whether to add another, up to a limit. */
    bool (*is_undecided)(const void *context, const runs sides[SIDES]);
    const void *context;

    /* If this is set, it is called for every run in place of ab_side_record. */
    side_recorder *record_side;
    void *record_context;
};

/* Each round swaps which side goes first. With several, the last starts in a later second than the first. The
 * runs are added to `sides`. */
FALLIBLE ab_session_run(struct recorder *recorder, const struct ab_session *session, runs sides[SIDES]);

/* Runs one side once. It does not check that the run is sound. */
FALLIBLE ab_side_record(const struct recorder *recorder, const struct ab_session *session,
                        const struct ab_side *ab_side, enum side side, size_t round,
                        struct recording *recording);

/* Moves a side's tree to the path that it runs at, or back. */
FALLIBLE ab_side_enter(const struct ab_side *ab_side, enum side side);
void ab_side_leave(const struct ab_side *ab_side);
