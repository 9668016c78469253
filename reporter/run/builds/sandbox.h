/* Confines this process and its descendants, so that they can affect nothing but one tree. It guards against
 * accidents, and is no defence against an attack. */
#pragma once

#include "run/record/ab_session.h"

/* Shows the side's tree and surroundings at its run path, to this process alone. Every other file becomes
 * read-only, except in the `writable` folders, and no local server can be reached. An attempt to use the
 * network hangs, and makes the returned descriptor readable. Returns -1 if the host does not allow all this,
 * and the process is then fit only to exit. */
int sandbox_enter(const struct ab_side *side, const strings *writable);
