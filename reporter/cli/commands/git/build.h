/* Runs the command of --build, if there is one, in the trees of a workspace. */
#pragma once

#include "cli/commands/git/workspace.h"

/* Builds a tree that has its surroundings. The messages call it by the name of `side`. */
FALLIBLE build_tree(struct workspace *workspace, enum side side, const struct tree *tree);

/* Surrounds a tree that was just checked out, and builds it. */
FALLIBLE build_fresh(struct workspace *workspace, enum side side, const struct tree *tree);

/* Has the result of build_fresh for base and then for head, but builds them at once where it can. */
FALLIBLE build_both(struct workspace *workspace, const struct tree trees[SIDES]);
