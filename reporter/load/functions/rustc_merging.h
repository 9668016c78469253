/* When rustc optimises, it merges functions whose code is equal, and deletes all but one. Neither the symbols
 * nor the debug information show that, so one function's window would count the calls of another. */
#pragma once

#include "base/error.h"

/* Makes cargo build the workspace's crates with merging off, in every command that allocdiff starts from now
 * on. It keeps a script in `folder`, and leaves a RUSTC_WORKSPACE_WRAPPER of the user's alone. */
FALLIBLE rustc_merging_turn_off(const char *folder);

/* Whether merging was turned off, and cargo has since built the function's crate that way. It does not so
 * build a dependency. */
bool rustc_merging_is_off(const char *function);
