/* Finds out, for `allocdiff git`, whether each side ran what was built for it. */
#pragma once

#include "base/side.h"
#include "model/run.h"

#include <time.h>

/* A stretch of time in which one side was building or running. It lasts until the next one begins. */
struct turn {
    enum side side;
    struct timespec start;
};

struct build_origin {
    const char *tree;         /* where each side's tree is during its turn */
    const char *surroundings; /* the folder that then holds the tree and its neighbours */
    const char *users_tree;   /* the top of the user's own work tree, or NULL if it may be used */
    VECTOR(struct turn) turns;
};

/* Files that change from now on count as written by this side. */
void build_origin_begin_turn(struct build_origin *origin, enum side side);

/* Returns the run's `image_builds`. Call it while the side's tree is in place. */
struct map build_origin_inspect(const struct build_origin *origin, enum side side, const struct run *run);
