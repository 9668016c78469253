/* Finds the frameworks that this process has, and hooks their functions. Call these under the lock. */
#pragma once

#include "suites/bookkeeping.h"
#include "suites/framework.h"

/* Looks for each framework's marker. Returns the first framework that was found, or NULL. */
const struct framework *detection_find(void);

/* Whether any that was found has functions to hook. */
bool detection_has_hooks(void);

struct detection {
    const struct framework *followed; /* the first whose tests the hooks will see, or NULL */
    bool is_hidden; /* one cannot be followed, because its symbols are stripped or because of `refusal` */
    const char *refusal; /* why its code cannot be patched, or NULL */
    bool program_is_stripped;
};

/* Hooks the functions of the frameworks that were found. */
struct detection detection_hook(void);

/* Whether a framework that was found allocates outside the tests, and whose a frame is. */
bool detection_has_bookkeeping(void);
enum frame_owner detection_owner_of(const struct frame *frame);
