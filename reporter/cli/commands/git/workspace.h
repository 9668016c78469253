/* What one `allocdiff git` sets up once, and then uses to check out, build and run any number of trees. */
#pragma once

#include "cli/options/options.h"
#include "run/builds/run_path.h"
#include "run/git/tree.h"
#include "run/record/ab_session.h"

struct workspace {
    const struct options *options;
    const char *top;    /* of the user's work tree */
    const char *prefix; /* the folder in it where commands run: "" or "sub/" */
    struct recorder recorder;
    struct neighbours neighbours; /* that the commands and the trees so far use */
    struct run_path run_path;     /* reserved for the first tree that is surrounded */
    struct build_origin origin;
    bool build_runs_describe;    /* some build has run `git describe` */
    bool build_lacked_resources; /* the last build failed because it was killed, or the disk was full */
};

/* Whatever workspace_open returns, call workspace_close, which removes every tree. */
FALLIBLE workspace_open(struct workspace *workspace, const struct options *options);
void workspace_close(const struct workspace *workspace);

/* Returns a path for a temporary file or folder. */
const char *workspace_path(const struct workspace *workspace, const char *name);

/* As tree_check_out. The messages call the tree by the name of `side`. */
FALLIBLE workspace_check_out(struct workspace *workspace, enum side side, const char *commit,
                             bool with_changes, const char *path, struct tree *tree);

/* Gives the tree new copies of the neighbours. A tree needs its surroundings before it is built or run. */
FALLIBLE workspace_surround(struct workspace *workspace, const struct tree *tree);

/* As tree_write_from, and it copies the original's surroundings too. */
FALLIBLE workspace_write_from(const struct tree *tree, const struct tree *original);

/* Returns how to run the user's command in the tree. */
struct ab_side workspace_side(struct workspace *workspace, const struct tree *tree);
