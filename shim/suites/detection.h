/* Finds the frameworks that this process has, and hooks their functions. Call these under the lock. */
#pragma once

#include "suites/bookkeeping.h"
#include "suites/framework.h"

/* Looks for each framework's marker. Returns the first framework that was found, or NULL. */
const struct framework *detection_find(void);

/* Whether any that was found has functions to hook. */
bool detection_has_hooks(void);

/* Hooks the functions of the frameworks that were found. Returns the first one that can be followed, or NULL.
 * `*is_hidden` is set if one cannot be because its symbols are stripped, or because its code cannot be
 * patched. In that case `*refusal` says why. */
const struct framework *detection_hook(bool *is_hidden, const char **refusal);

/* Whether a framework that was found allocates outside the tests, and whose a frame is. */
bool detection_has_bookkeeping(void);
enum frame_owner detection_owner_of(const struct frame *frame);
