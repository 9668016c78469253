/* The text that `show` prints. */
#pragma once

#include "render/format.h"

/* The lines under one window that give its processes and threads, where it has several. Empty if there is
 * nothing to say. */
const char *listing_text_parts(const struct listing *listing, const struct window *window, size_t top);
