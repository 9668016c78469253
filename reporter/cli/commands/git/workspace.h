/* What one `allocdiff git` sets up once, and then uses to check out, build and run any number of trees. */
#pragma once

#include "cli/options/options.h"
#include "run/git/run_path.h"
#include "run/git/tree.h"
#include "run/record/ab_session.h"

struct workspace {
    const struct options *options;
    const char *top;    /* of the user's work tree */
    const char *prefix; /* the folder in it where commands run: "" or "sub/" */
    struct recorder recorder;
    struct run_path run_path;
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
FALLIBLE workspace_check_out(const struct workspace *workspace, enum side side, const char *commit,
                             bool with_changes, const char *path, struct tree *tree);

/* Runs the command of --build in the tree, if there is one. */
FALLIBLE workspace_build(struct workspace *workspace, enum side side, const struct tree *tree);

/* Returns how to run the user's command in the tree. */
struct ab_side workspace_side(struct workspace *workspace, const struct tree *tree);
