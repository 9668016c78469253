/* What a replay of a range of commits finds: each commit, judged against its first parent. */
#pragma once

#include "base/json.h"
#include "base/side.h"

struct history_commit {
    const char *commit, *subject;
    const char *problem;      /* why it could not be judged; or NULL, and then the fields below hold */
    bool regressed, accepted; /* the second tells that some rise was accepted */
    /* The sums over the windows that both sides have, for its parent and for itself. */
    long double allocs[SIDES], bytes[SIDES];
    json_t *causes; /* the largest, as the JSON report of this commit alone has them */
    strings notes;
};

struct history {
    const char *range;                     /* as the user gave it */
    const char *reproduce;                 /* the command line */
    VECTOR(struct history_commit) commits; /* oldest first */
    size_t judged, regressed;              /* how many of those were */
    size_t not_reached;                    /* how many more the range has, if the replay was interrupted */
};
