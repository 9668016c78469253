/* Runs the command of --build, if there is one, in the trees of a workspace. */
#pragma once

#include "cli/commands/git/workspace.h"

/* Builds a tree that has its surroundings. The messages call it by the name of `side`. */
FALLIBLE build_tree(struct workspace *workspace, enum side side, const struct tree *tree);

/* Surrounds a tree that was just checked out, and builds it. */
FALLIBLE build_fresh(struct workspace *workspace, enum side side, const struct tree *tree);

/* Surrounds both trees before it builds either, so that they get the same state of the neighbours. */
FALLIBLE build_both(struct workspace *workspace, const struct tree trees[SIDES]);
