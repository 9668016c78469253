/* Chooses, for each stack of a function that changed, the frame that the diff makes responsible. */
#pragma once

#include "explain/blame/origins/frame_edits.h"
#include "explain/blame/signed_sites.h"

struct suspect {
    struct cursor cursor;          /* the entry's own if no frame is edited */
    const struct function *anchor; /* if only one side defines it, the edited caller; or else NULL */
    const struct edited_definition
        *beside; /* an edited function that is called but is in no stack; or NULL */
};

/* One for each entry of the range, in its order. The caller frees them. */
struct suspect *suspects_find(const struct signed_sites *sites, struct site_range range);
