/* Checks that stacks can be walked in this process. Without this self-test, stacks that wrongly end early
 * would hide allocations from --within, and a gate would pass.
 */
#pragma once

#include "base/common.h"

/* The first call walks a few of the shim's own frames, whose return addresses are known. If the walk does not
 * find them, it sets FAULT_NO_STACKS, and every call returns false. */
bool known_walk_passes(void);
