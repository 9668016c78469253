/* With COUNTALLOC_STACKS=waste, watches the C library's functions that copy bytes or take memory away. They
 * are not exported, so that the other modes do not pay for them. */
#pragma once

#include "runtime/modules.h"

/* Finds the real functions. Call it before the first copies_redirect, without the lock. */
void copies_prepare(void);

/* Points a module's calls of those functions at the shim's. Under the lock. */
void copies_redirect(const struct module *module);
